"""The stages of the toy project. A test copies this file, and may then edit it."""

import os
import time
from pathlib import Path

from winoforge.errors import WinoforgeError

MARK = "A"


def gather(job):
    texts = [file.read_text() for file in sorted(job.inputs["data"].iterdir())]
    job.output("build/all.txt").write_text("".join(texts).lower())
    _pause(job, "gather")


def part(job):
    name = job.params["name"]
    folder = job.output(f"build/parts/{name}/files")
    folder.mkdir()
    kernel = (job.root / "kernel.txt").read_text()
    (folder / "text").write_text(job.inputs["all"].read_text() * job.params["times"] + kernel)
    _pause(job, f"part:{name}")
    (folder / "mark").write_text(MARK)
    (folder / "mark").chmod(0o755)


def join(job):
    files = [file for folder in job.inputs.values() for file in sorted(folder.iterdir())]
    job.output("build/joined.txt").write_text("|".join(file.read_text() for file in files))
    _pause(job, "join")


def bitstream(job):
    text = job.run("vivado", [job.inputs["joined"]]) if job.params["vendor"] else "open"
    job.output(job.params["output"]).write_text(text + job.inputs["joined"].read_text())


def report(job):
    job.output("build/report.txt").write_text(" ".join(job.inputs))


def program(job):
    with (job.root / "programmed").open("a") as file:
        file.write("x")


def _pause(job, task):
    """Acts out what the test asks for in control/<task>, with the outputs half written."""
    control = job.root / "control" / task
    order = control.read_text() if control.exists() else ""
    if order == "hold":
        job.progress("holding")
        Path(f"{control}.new").write_text(f"{os.getpid()} {os.getppid()} {job.threads}")
        Path(f"{control}.new").replace(f"{control}.reached")
        while control.exists():
            time.sleep(0.01)
    elif order == "tool":
        job.run("vivado", ["hold", f"{control}.reached"])
    elif order == "tool fails":
        job.run("vivado", ["fail"])
    elif order == "refuse":
        raise WinoforgeError("the toy refuses")
    elif order == "crash":
        raise ZeroDivisionError("a bug in the toy")
    elif order == "exit":
        raise SystemExit(0)
    elif order == "killed":
        os.kill(os.getpid(), 9)
    elif order == "full":
        Path("/dev/full").write_text("x")
    elif order == "nothing":
        job.output("build/joined.txt").unlink()
    elif order == "extra":
        job.output("build/extra.txt").write_text("x")
    elif order == "warn":
        job.warn("mind the [gap]")
