"""The registers of an array's shell: a pipeline's, with some for the program."""

from dataclasses import replace

from winoforge.runtime import registers as common
from winoforge.runtime.registers import Register

# The RTL sees a write to any of these four by their shared upper bits.
PROGRAM_ADDRESS = Register(
    "PROGRAM_ADDRESS", 0x70, "read, write", "Where the program is. Its scratch area follows it"
)
PROGRAM_INSTRUCTION_WORDS = Register(
    "PROGRAM_INSTRUCTION_WORDS", 0x74, "read, write", "The words that its instructions fill"
)
PROGRAM_WORDS = Register(
    "PROGRAM_WORDS", 0x78, "read, write", "The words that its instructions and weights fill"
)
PROGRAM_CRC = Register("PROGRAM_CRC", 0x7C, "read, write", "The CRC-32 of those words, as zlib's")
IMAGE_STRIDE = Register("IMAGE_STRIDE", 0x80, "read, write", "Bytes from one image to the next")
RESULT_STRIDE = Register(
    "RESULT_STRIDE", 0x84, "read, write", "Bytes from one image's result to the next"
)
PROGRESS = Register(
    "PROGRESS",
    0x88,
    "read",
    "Counts up while the program is checked, and again while it runs on each image",
)
OWN = (
    PROGRAM_ADDRESS,
    PROGRAM_INSTRUCTION_WORDS,
    PROGRAM_WORDS,
    PROGRAM_CRC,
    IMAGE_STRIDE,
    RESULT_STRIDE,
    PROGRESS,
)

WEIGHTS = replace(
    common.WEIGHTS,
    meaning="`missing` is set at power-on, by `RESET` and by a write to one of the program's four "
    "registers. The next start then checks the program, and clears it if all is well",
)
ERRORS = replace(
    common.ERRORS_WITH_WEIGHTS,
    meaning="What ended the batch: memory refused a `read` or a `write`; an address or a stride "
    "was out of `alignment`, or beyond 32 bits, and nothing ran; the program with its `weights` "
    "failed the check, and nothing ran",
    bits={flag: bit for flag, bit in common.ERRORS_WITH_WEIGHTS.bits.items() if flag != "framing"},
)
RESULT_ADDRESS_LOW = replace(
    common.RESULT_ADDRESS_LOW,
    meaning="Where the results go. At address 0, as at power-on, nothing is written: the batch "
    "ends with `alignment`",
)
CHANGED = (RESULT_ADDRESS_LOW, ERRORS, WEIGHTS)

_CHANGED = {each.name: each for each in CHANGED}
_KEPT = (each for each in common.REGISTERS if each not in (common.CLASS, common.CLASS_VALID))
REGISTERS = (*(_CHANGED.get(each.name, each) for each in _KEPT), WEIGHTS, *OWN)
