"""The `plan` task of a library."""

from winoforge.array.estimates import resources
from winoforge.array.files import LOGIC
from winoforge.array.logic import Logic
from winoforge.array.sizing import memory_of
from winoforge.config.board import Board, clock_mhz
from winoforge.config.hardware import HardwareSettings
from winoforge.families.table import FAMILIES
from winoforge.library.model import LibraryBoard, LibraryPlan, Work
from winoforge.library.sizing import library_shape, machine_of, simulated_machine
from winoforge.library.works import TYPICAL
from winoforge.pipeline.estimates import available
from winoforge.runner.job import Job


def plan(job: Job) -> None:
    hardware = HardwareSettings.model_validate(job.params["hardware"])
    boards = [Board.model_validate(board) for board in job.params["boards"]]
    links = [job.params["link_bytes_per_second"][board.name] for board in boards]
    shape = library_shape(hardware, boards)
    machine = simulated_machine(shape, hardware, boards, links[0] if boards else None)
    made = LibraryPlan(
        multipliers=shape.multipliers,
        shape=shape,
        memory=memory_of(boards),
        machine=machine,
        resources={name: resources(shape, family) for name, family in FAMILIES.items()},
        boards={
            board.name: LibraryBoard(
                clock_mhz=clock_mhz(board, hardware),
                used=resources(shape, FAMILIES[board.family]),
                available=available(board),
                machine=machine_of(shape, memory_of([board]), clock_mhz(board, hardware), link),
            )
            for board, link in zip(boards, links, strict=True)
        },
        works=tuple(
            Work(name=work.name, macs=work.form.macs, cycles=work.cycles(machine))
            for work in TYPICAL
        ),
    )
    job.output("build/plan.json").write_text(made.model_dump_json(indent=1) + "\n", "utf-8")
    job.output(LOGIC).write_text(Logic(shape=shape).model_dump_json(indent=1) + "\n", "utf-8")
