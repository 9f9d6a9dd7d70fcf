"""Drives real `doit` processes in a project's folder."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
PATIENCE = 180  # seconds; only a hang should ever reach it

FAKE_VIVADO = """#!/bin/sh
echo "$1" >> "$0.calls"
case "$1" in
  -version) echo "vivado v{version}" ;;
  hold) sleep 600 & echo $! > "$2.new"; mv "$2.new" "$2"; wait ;;
  fail) echo "ERROR: no licence"; exit 7 ;;
  *) echo "{version}" ;;
esac
"""


@dataclass
class Run:
    status: int
    text: str
    results: dict

    @property
    def ran(self):
        return {name for name, result in self.results.items() if result == "success"}


class Project:
    def __init__(self, root, cache):
        self.root = root
        self.cache = cache
        self.environment = {}
        self.launcher = []

    def start(self, *arguments, program="doit"):
        return subprocess.Popen(
            [*self.launcher, Path(sys.executable).with_name(program), *arguments],
            cwd=self.root,
            env=os.environ | {"WINOFORGE_CACHE": str(self.cache)} | self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            # A shell starts its background jobs deaf to Ctrl-C, and their children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def command(self, *arguments, program="doit"):
        with self.start(*arguments, program=program) as process:
            try:
                text, _ = process.communicate(timeout=10 * PATIENCE)
            finally:
                process.kill()
        return Run(process.returncode, text, {})

    def attempt(self, *arguments):
        report = self.root.parent / f"{self.root.name}.json"
        report.unlink(missing_ok=True)
        run = self.command("run", "-r", "json", "-o", str(report), *arguments)
        if report.exists() and report.stat().st_size:
            run.results = {t["name"]: t["result"] for t in json.loads(report.read_text())["tasks"]}
        return run

    def build(self, *arguments):
        run = self.attempt(*arguments)
        assert run.status == 0, run.text
        return run

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def files(self):
        build = self.root / "build"
        return {str(f.relative_to(build)): f.read_bytes() for f in build.rglob("*") if f.is_file()}

    def clean_files(self, folder, *targets):
        """What a copy of the sources builds in `folder`, with an empty cache."""
        clean = Project(folder / "project", folder / "cache")
        clean.environment = self.environment
        generated = shutil.ignore_patterns("build", ".winoforge", ".doit*", "__pycache__")
        shutil.copytree(self.root, clean.root, ignore=generated)
        clean.build(*targets)
        return clean.files()


class Toy(Project):
    def __init__(self, root, cache):
        super().__init__(root, cache)
        self.write("data/1", "one")
        self.write("kernel.txt", "k0")
        self.configure(parts={"a": 1, "b": 2})
        shutil.copy(HERE / "toy_dodo.py", root / "dodo.py")
        shutil.copy(HERE / "toy_stages.py", root)

    def configure(self, **settings):
        self.write("settings.json", json.dumps(settings))

    def install_vivado(self, version="2024.1"):
        self.write("bin/vivado", FAKE_VIVADO.format(version=version))
        (self.root / "bin/vivado").chmod(0o755)

    @contextlib.contextmanager
    def held(self, *tasks, order="hold", arguments=()):
        """A doit that is stuck in these tasks, and the numbers that each of them noted."""
        for task in tasks:
            self.write(f"control/{task}", order)
        marks = [self.root / "control" / f"{task}.reached" for task in tasks]
        with self.start(*arguments) as process:
            try:
                wait_until(lambda: process.poll() is not None or all(map(Path.exists, marks)))
                assert process.poll() is None, process.stdout.read()
                yield process, [int(word) for mark in marks for word in mark.read_text().split()]
            finally:
                process.kill()
                self.release()

    def release(self):
        shutil.rmtree(self.root / "control", ignore_errors=True)

    def expected(self):
        """The outputs, worked out without the runner."""
        parts = json.loads((self.root / "settings.json").read_text())["parts"]
        mark = (self.root / "toy_stages.py").read_text().partition('MARK = "')[2][0]
        kernel = (self.root / "kernel.txt").read_text()
        text = "".join(f.read_text() for f in sorted((self.root / "data").iterdir())).lower()
        joined = "|".join(f"{mark}|{text * times}{kernel}" for times in parts.values())
        files = {"all.txt": text, "joined.txt": joined, "open/design.bit": f"open{joined}"}
        for name, times in parts.items():
            files[f"parts/{name}/files/text"] = text * times + kernel
            files[f"parts/{name}/files/mark"] = mark
        files["report.txt"] = "joined"
        if (vivado := self.root / "bin/vivado").exists():
            version = vivado.read_text().partition("vivado v")[2][:6]
            files |= {"vendor/design.bit": f"{version}\n{joined}", "report.txt": "joined vendor"}
        return {name: content.encode() for name, content in files.items()}

    def results(self):
        return {name: data for name, data in self.files().items() if "manifest" not in name}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def rewrite_unnoticed(path, content):
    """An edit that keeps the modification time."""
    before = path.stat()
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def harm(folder, rng, count):
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    for file in rng.sample(files, min(count, len(files))):
        content = bytearray(file.read_bytes() or b"?")
        content[rng.randrange(len(content))] ^= 1
        damaged = rng.choice([content, content, content[: len(content) // 2], None])
        if damaged is None:
            file.unlink()
        else:
            rewrite_unnoticed(file, damaged)
