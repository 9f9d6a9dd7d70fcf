"""`winoforge.Sweep`: a row for each combination of settings."""

import csv
import io
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from winoforge.errors import WinoforgeError
from winoforge.results.build import Quality, Results
from winoforge.results.pareto import on_front
from winoforge.results.text import command_words, figure, typed
from winoforge.runtime.output import can_write, write_output

FIGURES = (
    *("cycles_per_image", "latency_cycles", "images_per_second", "clock_mhz", "multipliers"),
    *("dsp", "lut", "ff", "bram", "fixed_accuracy", "float_accuracy", "link_images_per_second"),
)
BASES = ("cycles_basis", "resources_basis", "resources_for")
HEADINGS = {
    "cycles_per_image": "cycles",
    "latency_cycles": "latency",
    "images_per_second": "images/s",
    "link_images_per_second": "link",
    "dsp": "DSP",
    "lut": "LUT",
    "bram": "BRAM",
}
# A spreadsheet computes a cell that starts with one of these.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Row(Results):
    settings: dict[str, Any]
    reason: str | None = None  # why it was not built; it then has no figures
    pareto: bool = False

    @property
    def overrides(self) -> str:
        """The settings, to paste after `doit`."""
        return command_words(self.settings)

    def lines(self) -> list[tuple[str, str, str]]:
        outcome = self.reason or f"{'on' if self.pareto else 'not on'} the Pareto front"
        return [("settings", self.overrides, outcome), *super().lines()]


@dataclass(frozen=True, repr=False)
class Sweep:
    """Its rows are in the order of the combinations, in which the last key varies fastest."""

    rows: tuple[Row, ...]
    computed: tuple[str, ...] = ()  # the tasks that really ran, once for each time

    @classmethod
    def of(cls, rows: Sequence[Row], computed: Sequence[str] = ()) -> Self:
        """Marks the Pareto front."""
        built = [row for row in rows if not row.reason]
        timed = all(row.clock_mhz for row in built)
        marks = iter(on_front([_costs(row, timed) for row in built]))
        marked = (row.model_copy(update={"pareto": not row.reason and next(marks)}) for row in rows)
        return cls(tuple(marked), tuple(computed))

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> Row:
        return self.rows[index]

    @property
    def front(self) -> list[Row]:
        return [row for row in self.rows if row.pareto]

    @property
    def built(self) -> list[Row]:
        return [row for row in self.rows if not row.reason]

    def records(self) -> list[dict[str, Any]]:
        """The rows of the CSV, as `pandas.DataFrame` takes them."""
        return [
            row.settings
            | {name: getattr(row, name) for name in FIGURES}
            | {"metric": row.quality and row.quality.name}
            | {"fixed_metric": row.quality and row.quality.in_fixed}
            | {name: getattr(row, name) for name in ("pareto", *BASES, "reason")}
            for row in self.rows
        ]

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Writes the CSV, and beside it the page, whose path it returns."""
        page = page_beside(Path(path))
        text = io.StringIO()
        records = self.records()
        lines = [list(records[0]), *(list(record.values()) for record in records)]
        csv.writer(text).writerows(map(_cell, line) for line in lines)
        write_output(Path(path), text.getvalue().encode(errors="replace"))
        write_output(page, self._markup("page").encode(errors="replace"))
        return page

    def table(self) -> tuple[list[str], list[list[str]]]:
        """The headings and the cells of the figures that any row has."""
        names = [name for name in HEADINGS if any(getattr(r, name) is not None for r in self.rows)]
        measures = dict.fromkeys(row.quality.name for row in self.rows if row.quality)
        cells = [
            [
                *(_quality_cell(row.quality, measure) for measure in measures),
                *(figure(getattr(row, name)) for name in names),
            ]
            for row in self.rows
        ]
        return [*measures, *(HEADINGS[name] for name in names)], cells

    def notes(self) -> list[str]:
        """How the figures were found."""
        if not (built := self.built):
            return []
        cycles = " or ".join(dict.fromkeys(str(row.cycles_basis) for row in built))
        sizes = "; ".join(dict.fromkeys(row.resources_note for row in built))
        notes = [f"Cycles per image and latency are {cycles}, of the core. Resources are {sizes}."]
        if linked := [row for row in built if row.link_images_per_second]:
            slower = sum(row.slower_part == "link" for row in linked)
            notes.append(
                "Images/s are the core's, and beside them is the most that the board's link "
                f"carries (estimated). The link is slower in {slower} of {len(linked)} rows."
            )
        return notes

    def reasons(self) -> dict[str, list[int]]:
        """Each reason, with the numbers of its rows, which count from 1."""
        found: dict[str, list[int]] = {}
        for number, row in enumerate(self.rows, 1):
            if row.reason:
                found.setdefault(row.reason, []).append(number)
        return found

    def __repr__(self) -> str:
        headings, cells = self.table()
        grid = [["#", *self.rows[0].settings, *headings, "Pareto"]]
        for number, (row, figures) in enumerate(zip(self.rows, cells, strict=True), 1):
            mark = "*" if row.pareto else "not built" if row.reason else ""
            grid.append([str(number), *map(typed, row.settings.values()), *figures, mark])
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        lines = ["  ".join(map(str.rjust, line, widths)).rstrip() for line in grid]
        lines += self.notes()
        for reason, numbers in self.reasons().items():
            lines += ["", f"Not built, row {', '.join(map(str, numbers))}: {reason}"]
        ran = Counter(name.partition(":")[0] for name in self.computed)
        tally = ", ".join(f"{count} {name}" for name, count in ran.items())
        return "\n".join([*lines, "", f"Tasks that ran: {tally or 'none'}."])

    def _repr_html_(self) -> str:
        return self._markup("sweep")

    def _markup(self, template: str) -> str:
        from winoforge.results.markup import markup
        from winoforge.results.plots import plots

        return markup(template, sweep=self, plots=plots(self.rows))


def page_beside(path: Path) -> Path:
    """Refuses a CSV's path unless both files can be written."""
    if path.suffix.lower() != ".csv":
        raise WinoforgeError(f"{path}: a sweep is saved as a CSV. Give a name that ends in .csv.")
    for file in (path, page := path.with_suffix(".html")):
        if not can_write(file):
            raise WinoforgeError(f"{file}: cannot be written. Give a path in a folder of yours.")
    return page


def _costs(row: Row, timed: bool) -> tuple[float, ...]:
    """With a clock in every row, speed is judged in time and not in cycles."""
    clock = (row.clock_mhz if timed else None) or 1
    loss = -row.quality.in_fixed if row.quality else 0
    times = [(cycles or 0) / clock for cycles in (row.cycles_per_image, row.latency_cycles)]
    return (loss, *times, row.dsp or 0, row.lut or 0, row.bram or 0)


def _quality_cell(quality: Quality | None, name: str) -> str:
    return figure(quality.in_fixed if quality and quality.name == name else None, share=True)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(FORMULA_STARTS) else value
    return "" if value is None else typed(value)
