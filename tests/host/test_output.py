"""A file that is written for the user."""

import os
import resource
import subprocess
import sys

import pytest

from winoforge.runtime.output import can_write, write_output

WRITE = (
    "import pathlib, sys; from winoforge.runtime.output import write_output; "
    "write_output(pathlib.Path(sys.argv[1]), b'new' * 99); print('after')"
)


def test_a_failure_halfway_keeps_the_earlier_file(tmp_path):
    (tmp_path / "out").write_text("earlier")
    done = subprocess.run(
        [sys.executable, "-B", "-c", WRITE, tmp_path / "out"],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert b"out: cannot be written (File too large)" in done.stderr
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "earlier")]


def test_links_and_permissions_stay(tmp_path):
    link, target = tmp_path / "link", tmp_path / "target"
    link.symlink_to("target")
    write_output(link, b"first")
    target.chmod(0o640)
    write_output(link, b"second")
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"second", 0o640)
    link.unlink()
    link.symlink_to("absent/target")
    assert not can_write(link)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_standard_output_works_as_a_pipe_and_as_a_file(tmp_path, name):
    command, expected = [sys.executable, "-c", WRITE, name], b"new" * 99 + b"after\n"
    assert subprocess.check_output(command) == expected
    (tmp_path / "log").write_bytes(b"before")
    with (tmp_path / "log").open("ab") as log:
        subprocess.run(command, stdout=log, check=True)
    assert (tmp_path / "log").read_bytes() == b"before" + expected


def test_a_named_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_output(pipe, b"scores")
    assert (os.read(reader, 99), pipe.is_fifo()) == (b"scores", True)
    os.close(reader)
