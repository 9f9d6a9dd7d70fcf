"""The parsers, on reports that real releases of Vivado wrote."""

import json

import pytest

from winoforge.errors import WinoforgeError
from winoforge.flows.amd.vivado_report import read_power, read_timing, read_utilization


@pytest.fixture
def reports(shared):
    def reports(kind):
        folder = shared / "vendor/reports"
        expected = json.loads((folder / "expected.json").read_bytes())
        files = sorted(folder.glob(f"{kind}_*.rpt"))
        assert files
        return [(file, expected[file.name]) for file in files]

    return reports


def test_utilization(reports):
    for file, expected in reports("util"):
        found = read_utilization(file)
        for column, values in expected.items():
            assert getattr(found, column) == {
                key.removesuffix("_36k"): value
                for key, value in values.items()
                if value is not None
            }, file.name


def test_timing(reports):
    for file, expected in reports("timing"):
        found = read_timing(file)
        assert {key: getattr(found, key) for key in expected} == expected, file.name
        assert found.clocks
        for clock in found.clocks.values():
            assert clock.mhz == pytest.approx(1000 / clock.period_ns, rel=1e-3)
        if len(found.clocks) == 1:
            assert clock.setup_slack_ns == expected["wns"]


def test_power(reports):
    for file, expected in reports("power"):
        assert read_power(file).model_dump(exclude={"basis"}) == expected, file.name


def test_windows_line_ends_change_nothing(reports, tmp_path):
    for kind, read in (("util", read_utilization), ("timing", read_timing), ("power", read_power)):
        file, _ = reports(kind)[0]
        (tmp_path / "copy").write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
        assert read(tmp_path / "copy") == read(file)


@pytest.mark.parametrize("read", [read_utilization, read_timing, read_power])
@pytest.mark.parametrize("content", [b"", b"|\n| CLB LUTs\n| Design Timing Summary\n", b"\xff\0"])
def test_a_broken_report_is_named(tmp_path, read, content):
    (tmp_path / "cut.rpt").write_bytes(content)
    with pytest.raises(WinoforgeError, match=r"cut\.rpt has no"):
        read(tmp_path / "cut.rpt")
