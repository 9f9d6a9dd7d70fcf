"""From an array's products to the description that a host works with."""

from dataclasses import replace

from winoforge.array.compiled import Compiled
from winoforge.errors import WinoforgeError
from winoforge.links.parts import Deployment
from winoforge.runtime.array.network import pack_program
from winoforge.runtime.array.shape import ArrayShape
from winoforge.runtime.description import Hardware
from winoforge.runtime.layout import Record


def describe_array(
    board: str, deployment: Deployment, shape: ArrayShape, identity: bytes, megabytes: int
) -> Hardware:
    """The logic alone, so images and results have no size."""
    return Hardware(
        board=board,
        kind=deployment.driver,
        identity=identity.hex(),
        image=_record(shape, 0),
        scores=_record(shape, 0),
        seconds_per_image=0,
        baud=deployment.baud,
        array=shape,
        memory_bytes=megabytes << 20,
    )


def with_program(hardware: Hardware, compiled: Compiled, clock_mhz: float) -> Hardware:
    program, seconds = compiled.program, compiled.cycles / (clock_mhz * 1e6)
    if program.shape != hardware.array:
        raise WinoforgeError("program.npz was made for other logic than array.json. Run doit.")
    return replace(
        hardware,
        image=_record(program.shape, program.image_words),
        scores=_record(program.shape, program.result_words),
        seconds_per_image=seconds,
        core_images_per_second=1 / seconds,
        weights=pack_program(bytes.fromhex(hardware.identity), program, compiled.picks),
    )


def _record(shape: ArrayShape, words: int) -> Record:
    return Record(words * shape.lanes, shape.field_bits, shape.word_bytes)
