"""Every objective, by the name that `objective` gives it in project.yaml."""

from typing import TYPE_CHECKING

from winoforge.table import Table

if TYPE_CHECKING:
    from winoforge.objectives.objective import Objective

OBJECTIVES: "Table[type[Objective]]" = Table(
    "winoforge.objectives",
    {"classes": "classes:Classes", "values": "values:Values", "pixels": "pixels:Pixels"},
)
