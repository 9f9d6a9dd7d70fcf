import json
import re
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest

from tests.report.conftest import CLASSES, planned_project, write_report
from tests.search.projects import context, steps_of
from winoforge.flows.amd.hls import HlsResult, PartResult
from winoforge.flows.amd.hls_report import HlsResources, Synthesis
from winoforge.report.pictures import thumbnail
from winoforge.report.summary import closing_lines


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.pieces = set(), [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.pieces.append(data)


def read(build):
    return Page((build / "report.html").read_text("utf-8"))


def test_names_stay_text_and_nothing_is_fetched(routed):
    page = read(routed)
    assert all(name in page.text for name in (*CLASSES, "<i>late"))
    assert page.tags.isdisjoint({"b", "script"})
    assert all(link.startswith(("data:", "#")) for link in page.links)


def test_without_tools_nothing_is_passed_or_counted_that_did_not_run(planned):
    text = read(planned.root / "build").text
    for subject in ("C++ engine", "RTL engine", "Vitis HLS", "Bitstream for ulx3s", "On a board"):
        assert f"not run {subject}" in text
    assert "Cycles per image estimated" in text
    assert "ulx3s at 50 MHz estimated" in text
    assert "Should fit" in text and "Fits" not in text
    assert "over search.max_macs (20,000)" in text


def test_counted_figures_take_the_place_of_estimates(routed):
    text = read(routed).text
    assert "Cycles per image counted 2,500" in text
    assert "ulx3s at 50 MHz counted 20,000 images/s in the core" in text
    assert "the link is the slower part. Fits: 25% of its DSP" in text
    assert "passed RTL engine Equals the integer reference in every bit on 12 images" in text
    assert "8.00 W, or 7,500 images/s per watt in the core" in text
    assert re.search(r"LUT [\d,]+ 4,004 9,000 83,640 10\.8%", text)
    assert "not run On a board" in text


def test_an_ii_worse_than_planned_is_flagged_in_the_verdict(planned, tmp_path):
    build = shutil.copytree(planned.root / "build", tmp_path / "build")
    cells = HlsResources(bram_18k=0, dsp=0, ff=0, lut=0, uram=0)
    unknown = dict.fromkeys(["latency_best", "latency_worst", "interval_min", "interval_max"])
    words = dict.fromkeys(["version", "part", "top", "pipeline_type"], "")
    times = dict.fromkeys(["target_ns", "uncertainty_ns", "estimated_ns"], 1)
    synthesis = Synthesis(used=cells, available=cells, loops=(), **unknown, **words, **times)
    for name in planned.outline.layer_ids:
        ii, warnings = (3, ["a loop reached II 3"]) if name == "conv1" else (1, [])
        part = PartResult(
            clock_mhz=150, synthesis=synthesis, achieved_ii=ii, cosim="not run", warnings=warnings
        )
        result = HlsResult(id=name, parts={"part": part})
        (build / "layers" / name / "hls.json").write_text(result.model_dump_json())
    write_report(planned, tmp_path)
    text = read(build).text
    assert "attention Vitis HLS Layer conv1: a loop reached II 3" in text
    assert "passed Vitis HLS" not in text
    assert "3 (planned 1)" in text


def test_another_folder_gives_the_same_bytes(planned, tmp_path):
    shutil.copytree(planned.root / "build", tmp_path / "build")
    first = (planned.root / "build/report.html").read_bytes()
    assert write_report(planned, tmp_path).read_bytes() == first


def test_many_classes_no_search_and_no_board(tmp_path):
    classes = tuple(f"class {number}" for number in range(40))
    write_report(planned_project(tmp_path, classes, quantize={"max_accuracy_drop": 1}))
    text = read(tmp_path / "build").text
    for expected in ("too large to read", "no other candidate", "lists no board", "turned off"):
        assert expected in text


def test_a_thousand_classes_make_a_short_page(tmp_path):
    classes = tuple(f"class {number}" for number in range(1000))
    project = planned_project(tmp_path, classes, quantize={"max_accuracy_drop": 1})
    page = write_report(project).read_text()
    assert "Of the 1,000 classes" in page
    assert page.count("<tr>") < 300


def test_the_report_waits_for_nothing_that_a_plain_build_leaves_out(tmp_path):
    for settings in (
        {},
        {"boards": ["ulx3s"]},
        {"boards": ["kcu116"], "hardware": {"engine": "rtl"}},
    ):
        project = context(tmp_path, **settings)
        wanted = set(steps_of("report", project)["report"].optional_inputs.values())
        for group in ("hls", "synth", "boards"):
            for step in steps_of(group, project).values():
                assert step.default or wanted.isdisjoint(step.outputs)


@pytest.mark.parametrize(
    "sample",
    [
        np.zeros((300, 1, 3), np.float32),
        np.ones((32, 3), np.complex64),
        np.ones((4, 4, 7), np.uint8),
        np.ones((4, 4, 2), np.uint8),
    ],
)
def test_any_sample_has_a_thumbnail(sample):
    assert thumbnail(sample).startswith("data:image/png;base64,iVBOR")


def test_closing_lines_say_what_each_figure_rests_on(planned, routed, tmp_path):
    accuracy = json.loads((routed / "quantize.json").read_text())["fixed_accuracy"]
    counted = "\n".join(closing_lines(routed))
    assert f"{accuracy:.2%} in fixed point" in counted
    assert "20,000 images/s in the core at 50 MHz (counted)" in counted
    assert "images/s through the link (estimated): the link is the slower part" in counted
    assert re.search(r"a latency of [\d,]+ cycles \(counted\)", counted)
    assert counted.endswith("build/report.html")
    estimated = "\n".join(closing_lines(planned.root / "build"))
    assert "at 50 MHz (estimated)" in estimated
    assert "mismatches" not in estimated
    assert closing_lines(tmp_path) == []
