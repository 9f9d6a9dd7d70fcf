from pathlib import Path

from winoforge.runtime.array.registers import CHANGED, OWN
from winoforge.runtime.registers import REGISTERS, WEIGHT_REGISTERS

MANUAL = Path(__file__).parents[2] / "docs/registers.md"


def test_the_manual_s_table_is_the_one_description():
    """After a change of the registers, the failure shows the rows to paste."""
    rows = []
    for each in (*REGISTERS, *WEIGHT_REGISTERS, *CHANGED, *OWN):
        bits = ", ".join(f"{position} `{flag}`" for flag, position in each.bits.items())
        cells = [f"0x{each.offset:02X}", f"`{each.name}`", each.access, bits, each.meaning]
        rows.append(f"| {' | '.join(cells)} |")
    assert [row for row in MANUAL.read_text().splitlines() if row.startswith("| 0x")] == rows
