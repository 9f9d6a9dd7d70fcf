import json

from winoforge.flows.amd.hls_report import read_synthesis


def test_every_real_report_gives_its_known_values(shared):
    folder = shared / "vendor/reports"
    expected = json.loads((folder / "expected.json").read_text())
    reports = sorted(folder.glob("csynth*.xml"))
    assert reports
    for report in reports:
        known = {key: value for key, value in expected[report.name].items() if key != "dsp_tag"}
        assert read_synthesis(report).model_dump(exclude={"loops"}) == known, report.name


def test_real_loops_give_their_trips_and_iis(shared):
    def loops(name):
        found = read_synthesis(shared / "vendor/reports" / name).loops
        return [(loop.trips, loop.ii) for loop in found]

    assert loops("csynth_2019.1_dsp48e.xml") == [(160000, 2), (160000, 1), (160000, 1), (158404, 1)]
    assert loops("csynth_2024.2_rewind_loop.xml") == [(16, 1)]
    assert loops("csynth_2024.2_dataflow.xml") == []
