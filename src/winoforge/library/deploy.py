"""A library's `deploy:<board>`: a folder with `winoforge.numpy`, which needs only NumPy."""

import shutil

from winoforge.host.deploy_array import write_array_folder
from winoforge.library.model import LibraryPlan
from winoforge.library.shipped import library_files
from winoforge.runner.job import Job
from winoforge.runtime.library.opening import save_machine


def deploy(job: Job) -> None:
    folder = write_array_folder(job)
    for place, file in library_files().items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / place)
    save_machine(folder, LibraryPlan.load(job.inputs["plan"]).boards[job.params["board"]].machine)
