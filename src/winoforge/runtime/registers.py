"""The one description of the shell's registers.

The drivers use it as it is. The RTL's constants, the C header and the manual's table come from it.
"""

from dataclasses import dataclass, field, replace

WINDOW_BYTES = 0x20000
SIGNATURE_VALUE = 0x57460001  # "WF", then the version of this map


@dataclass(frozen=True)
class Register:
    """32 bits. `bits` gives the position of each named flag."""

    name: str
    offset: int
    access: str
    meaning: str
    bits: dict[str, int] = field(default_factory=dict)

    def mask(self, flag: str) -> int:
        return 1 << self.bits[flag]


CONTROL = Register(
    "CONTROL",
    0x00,
    "read, write",
    "Writing `ap_start` runs a batch, and the bit stays set until the batch ends. "
    "`ap_done` and `ap_ready` are set then, and clear on read. `interrupt` mirrors the pin",
    {"ap_start": 0, "ap_done": 1, "ap_idle": 2, "ap_ready": 3, "interrupt": 9},
)
GLOBAL_INTERRUPT_ENABLE = Register(
    "GLOBAL_INTERRUPT_ENABLE",
    0x04,
    "read, write",
    "While bit 0 is set, any bit of `INTERRUPT_STATUS` holds the interrupt pin high",
)
INTERRUPT_ENABLE = Register(
    "INTERRUPT_ENABLE",
    0x08,
    "read, write",
    "The events that set their bit of `INTERRUPT_STATUS`",
    {"done": 0, "ready": 1},
)
INTERRUPT_STATUS = Register(
    "INTERRUPT_STATUS",
    0x0C,
    "read, toggle",
    "Writing 1 toggles a bit, so write back what was read",
    {"done": 0, "ready": 1},
)
CLASS = Register(
    "CLASS",
    0x10,
    "read",
    "The position of the latest image's highest score; among equals, the first",
)
CLASS_VALID = Register(
    "CLASS_VALID", 0x14, "read", "Bit 0 is set when `CLASS` is written, and clears on read"
)
BATCH_SIZE = Register("BATCH_SIZE", 0x20, "read, write", "Images in a batch; 1 at power-on")
IMAGES_DONE = Register("IMAGES_DONE", 0x24, "read", "Images of the batch that have left the core")
RESULT_ADDRESS_LOW = Register(
    "RESULT_ADDRESS_LOW",
    0x28,
    "read, write",
    "Where the scores go. At address 0, as at power-on, they are not written",
)
RESULT_ADDRESS_HIGH = Register("RESULT_ADDRESS_HIGH", 0x2C, "read, write", "Its upper half")
CYCLES_LOW = Register(
    "CYCLES_LOW", 0x30, "read", "Clock cycles from the start of the batch to its end"
)
CYCLES_HIGH = Register("CYCLES_HIGH", 0x34, "read", "Their upper half")
ERRORS = Register(
    "ERRORS",
    0x38,
    "read",
    "What went wrong in the batch: memory refused a `read` or a `write`; an address was out of "
    "`alignment`, and nothing ran; the `framing` by TLAST disagreed with `BATCH_SIZE`",
    {"read": 0, "write": 1, "alignment": 2, "framing": 3},
)
RESET = Register(
    "RESET",
    0x3C,
    "read, write",
    "Writing 1 abandons the batch and resets the core, and reads as 1 until that is done. "
    "The batch size, the addresses and the interrupt enables are kept",
)
# The RTL takes the word's number from address bits 3 and 2, so these start at a multiple of 16.
IDENTITY = tuple(
    Register(f"IDENTITY_{word}", 0x40 + 4 * word, "read", f"Word {word} of the build identity")
    for word in range(4)
)
SIGNATURE = Register("SIGNATURE", 0x50, "read", f"Always 0x{SIGNATURE_VALUE:08X}")
# An offset with no register reads as 0, so 0 must mean that all is well in a bitstream without it.
MEMORY = Register(
    "MEMORY",
    0x54,
    "read",
    "`uncalibrated` is set until a PCIe card's DDR4 controller has finished its calibration",
    {"uncalibrated": 0},
)
IMAGE_ADDRESS_LOW = Register(
    "IMAGE_ADDRESS_LOW", 0x10010, "read, write", "Where the batch's first image is"
)
IMAGE_ADDRESS_HIGH = Register("IMAGE_ADDRESS_HIGH", 0x10014, "read, write", "Its upper half")

REGISTERS = (
    CONTROL,
    GLOBAL_INTERRUPT_ENABLE,
    INTERRUPT_ENABLE,
    INTERRUPT_STATUS,
    CLASS,
    CLASS_VALID,
    BATCH_SIZE,
    IMAGES_DONE,
    RESULT_ADDRESS_LOW,
    RESULT_ADDRESS_HIGH,
    CYCLES_LOW,
    CYCLES_HIGH,
    ERRORS,
    RESET,
    *IDENTITY,
    SIGNATURE,
    MEMORY,
    IMAGE_ADDRESS_LOW,
    IMAGE_ADDRESS_HIGH,
)

# Only a shell whose weights the host loads has the rest.
WEIGHTS = Register(
    "WEIGHTS",
    0x58,
    "read",
    "`missing` is set at power-on and by a write to `WEIGHTS_DATA`, until all of the weights are "
    "in and checked. A start then runs nothing, and sets bit 4 of `ERRORS`, `weights`",
    {"missing": 0},
)
WEIGHTS_DATA = Register(
    "WEIGHTS_DATA",
    0x5C,
    "write",
    "Takes the next word of `weights.bin`, or after `RESET` the first. It is ignored unless "
    "`ap_idle` is set",
)
WEIGHTS_IDENTITY = tuple(
    Register(
        f"WEIGHTS_IDENTITY_{word}",
        0x60 + 4 * word,  # a multiple of 16, as for IDENTITY
        "read",
        f"Word {word} of the weights' identity, or 0 while they are missing",
    )
    for word in range(4)
)
WEIGHT_REGISTERS = (WEIGHTS, WEIGHTS_DATA, *WEIGHTS_IDENTITY)
ERRORS_WITH_WEIGHTS = replace(
    ERRORS,
    meaning=f"{ERRORS.meaning}; the `weights` were missing, and nothing ran",
    bits={**ERRORS.bits, "weights": 4},
)


def registers_of(loadable: bool) -> tuple[Register, ...]:
    if not loadable:
        return REGISTERS
    kept = (ERRORS_WITH_WEIGHTS if each is ERRORS else each for each in REGISTERS)
    return (*kept, *WEIGHT_REGISTERS)
