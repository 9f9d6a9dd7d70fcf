"""The toy project on real Dask clusters, all on loopback."""

import os
import signal
import sys

import pytest

from tests.runner.project import Toy, alive, wait_until

distributed = pytest.importorskip("distributed")

PARTS = {"a": 1, "b": 2}
LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
# Runs the job's script here and now, as a cluster with a free node would.
SBATCH = """#!/bin/sh
cp "$1" "$0.script"
setsid sh "$0.script" > "$0.log" 2>&1 < /dev/null &
echo "Submitted batch job $!"
"""
SCANCEL = """#!/bin/sh
kill -s KILL -- "-$1"
"""


def test_a_local_cluster_gives_a_serial_builds_bytes_though_a_worker_is_killed(built, tmp_path):
    toy = Toy(tmp_path / "cluster", tmp_path / "its cache")
    toy.configure(parts=PARTS, executor={"cluster": "local", "workers": 2})
    with toy.held("part:a", "part:b") as (process, [stage, worker, _, _, other_worker, _]):
        assert len({worker, other_worker, process.pid}) == 3
        os.kill(worker, signal.SIGKILL)
        wait_until(lambda: not alive(stage))
        toy.release()
        text, _ = process.communicate()
    assert process.returncode == 0, text
    assert "Traceback" not in text
    assert toy.files() == built.files()


def test_ctrl_c_ends_the_task_on_a_scheduler_that_lives_on(toy):
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        toy.configure(parts=PARTS, executor=cluster.scheduler_address)
        with toy.held("join") as (process, [stage, worker, _]):
            assert worker == os.getpid()
            process.send_signal(signal.SIGINT)
            assert process.wait() == 130
            wait_until(lambda: not alive(stage))
        assert toy.build().ran == {"join", "bitstream:open", "report"}
    assert toy.results() == toy.expected()
    assert toy.build().ran == set()  # which needs no cluster


def use_slurm(toy, **scripts):
    pytest.importorskip("dask_jobqueue")
    for name, script in ({"sbatch": SBATCH, "scancel": SCANCEL} | scripts).items():
        toy.write(f"bin/{name}", script)
        (toy.root / "bin" / name).chmod(0o755)
    toy.environment = {"PATH": f"{toy.root / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    slurm = {
        "memory": "2GB",
        "queue": "fpga",
        "python": sys.executable,
        "nanny": False,
        "scheduler_options": LOOPBACK,
        "worker_extra_args": ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"],
    }
    toy.configure(
        parts=PARTS, executor={"cluster": "slurm", "workers": 1, "cores": 4, "slurm": slurm}
    )


def test_slurm_jobs_are_submitted_and_cancelled(toy):
    use_slurm(toy)
    with toy.held("part:b") as (process, [stage, worker, threads]):
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        wait_until(lambda: not alive(stage) and not alive(worker))
    assert threads == 4
    assert toy.files() == {"all.txt": b"one"}
    script = (toy.root / "bin/sbatch.script").read_text()
    assert "#SBATCH -p fpga" in script
    assert "#SBATCH --cpus-per-task=4" in script


@pytest.mark.parametrize("resubmits", [True, False])
def test_an_expired_job_is_submitted_again_or_the_refusal_is_shown(toy, resubmits):
    use_slurm(toy, squeue="#!/bin/sh\nexit 1\n")
    with toy.held("part:b") as (process, [stage, worker, _]):
        if not resubmits:
            toy.write("bin/sbatch", "#!/bin/sh\necho 'the allocation is used up' >&2\nexit 1\n")
        os.kill(worker, signal.SIGKILL)
        wait_until(lambda: not alive(stage))
        toy.release()
        text, _ = process.communicate(timeout=100)
    assert (process.returncode == 0) == resubmits, text
    if resubmits:
        assert toy.results() == toy.expected()
    else:
        assert "the allocation is used up" in text and "Traceback" not in text, text


def test_jobs_that_never_bring_a_worker_fail_the_build(toy):
    nothing = "#!/bin/sh\n"
    sbatch = f'{nothing}echo "Submitted batch job $$"\n'
    use_slurm(toy, sbatch=sbatch, scancel=nothing, squeue=nothing)
    with toy.start() as process:
        text, _ = process.communicate(timeout=100)
    assert process.returncode != 0
    assert "keep ending before their workers connect" in " ".join(text.split())
