"""What the report is told of a board. The build's graph reads this, so it stays light."""

from winoforge.families.resources import Resources
from winoforge.frozen import Frozen


class BoardFacts(Frozen):
    name: str
    part: str
    family: str
    capacity: Resources
    reserved: Resources
    block_kbit: int
    needs: str  # its flow's tools, in words
    from_cpp: bool  # its bitstream is made from the C++ engine
