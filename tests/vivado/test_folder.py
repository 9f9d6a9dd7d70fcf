"""The board's folder: that it is complete, repeatable, and runs by hand."""

import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from winoforge.flows.amd.block_design import tcl_word
from winoforge.flows.amd.hls_layout import ip_folder


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.*")}


def sh(folder, *arguments):
    command = ["sh", folder / "build.sh", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("engine", ["hls", "rtl"])
def test_the_folder_is_the_same_wherever_it_is_made(make, engine):
    first, second = make(engine=engine), make(engine=engine, root="my $other [one]")
    assert contents(first.folder) == contents(second.folder)
    declared = {path.name for path in first.steps["blockdesign:kcu116"].outputs}
    assert {path.name for path in first.folder.iterdir()} == declared


@pytest.mark.parametrize(
    ("program", "flags"), [("vitis-run", "--mode hls --tcl"), ("vitis_hls", "-f")]
)
def test_a_copy_builds_by_hand(make, programs, tmp_path, program, flags):
    build = make("pynq-z1", "hls").fake_hls_results()
    for layer_id in build.ids:
        shutil.copytree(build.root / ip_folder(layer_id, build.board.part), programs / layer_id)
    (programs / program).write_text(
        f'#!/bin/sh\ntest "$* $WF_CLOCK_MHZ" = "{flags} run_hls.tcl 100" -a -f run_hls.tcl &&\n'
        f'mkdir -p ip && cp -r "{programs}/$(basename "$PWD")" ip/$WF_PART\n'
    )
    (programs / program).chmod(0o755)
    copy = shutil.copytree(build.folder, tmp_path / "elsewhere")
    shutil.rmtree(build.root)
    for arguments in ([], ["jobs", "8"]):
        result = sh(copy, *arguments)
        assert result.returncode == 0, result.stdout + result.stderr
        assert (copy / "design.bit").is_file()

    (programs / program).write_text("#!/bin/sh\nexit 3\n")
    assert sh(copy).returncode == 3
    assert not (copy / "design.bit").exists()


@pytest.mark.parametrize("name", ["my project", "$HOME", "[exit]"])
def test_by_hand_a_path_that_vivado_cannot_take_is_refused(make, name):
    build = make(root=name)
    result = sh(build.folder)
    assert result.returncode == 1
    assert f"Vivado cannot work in '{build.folder}'" in result.stdout


@pytest.mark.parametrize("arguments", [["job", "2"], ["jobs"], ["until", "noon"]])
def test_a_bad_option_is_refused(make, arguments):
    result = sh(make().folder, *arguments)
    assert result.returncode == 1
    assert arguments[0] in result.stdout


def test_a_failed_run_leaves_no_earlier_bitstream(make, monkeypatch):
    build = make()
    assert build.by_hand().returncode == 0
    monkeypatch.setenv("MODEL_FAULTS", "wns -0.2")
    assert "setup slack is -0.2 ns" in build.by_hand().stdout
    assert not (build.folder / "design.bit").exists()
    assert not (build.folder / "flash").exists()


@pytest.mark.skipif(not shutil.which("verilator"), reason="needs Verilator")
@pytest.mark.parametrize("board", ["kcu116", "pynq-z2"])
def test_each_cell_has_its_sources_and_lints(make, board):
    folder = make(board).folder
    tops = sorted(folder.glob("**/*.v" if board == "kcu116" else "src/wf_shell*.v"))
    assert tops
    for top in tops:
        packages = top.parent.glob("*_pkg.sv") if "shell" in top.name else []
        command = [
            "verilator",
            "--lint-only",
            "--assert",
            "-Wall",
            "-y",
            top.parent,
            *packages,
            top,
        ]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr


@pytest.mark.skipif(not shutil.which("tclsh"), reason="needs tclsh")
@settings(max_examples=15)
@given(st.lists(st.text(st.characters(max_codepoint=0x2FF) | st.sampled_from('$[]{}"\\; #\n'))))
def test_any_text_is_one_word_of_tcl(texts):
    script = "".join(
        f"puts [binary encode hex [encoding convertto utf-8 {tcl_word(text)}]]\n" for text in texts
    )
    output = subprocess.check_output(["tclsh"], input=script, text=True)
    assert output.splitlines() == [text.encode().hex() for text in texts]
