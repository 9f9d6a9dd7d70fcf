"""`winoforge.Results`: the figures of one build."""

from typing import Literal

from winoforge.frozen import Frozen
from winoforge.results.text import figure

Basis = Literal["counted", "estimated"]


class Quality(Frozen):
    """What the gate judges the network by, counted on the test samples. 1 is best."""

    name: str  # the objective's metric or, without labels, "agreement" with the float network
    in_fixed: float
    in_float: float | None
    samples: int


class LayerResults(Frozen):
    """As planned, and so estimated."""

    name: str
    op: str
    algorithm: str
    multipliers: int
    cycles: int  # an image


class Results(Frozen):
    """Holds only what the tasks that were asked for made. Any other figure is None."""

    tasks: tuple[str, ...] = ()  # that are now up to date
    quality: Quality | None = None
    float_accuracy: float | None = None
    fixed_accuracy: float | None = None
    cycles_per_image: int | float | None = None
    latency_cycles: int | None = None
    cycles_basis: Basis | None = None  # counted, once the RTL has been simulated
    multipliers: int | None = None
    board: str | None = None  # the first that the project lists
    clock_mhz: float | None = None
    images_per_second: float | None = None  # of the core alone
    link_images_per_second: float | None = None  # the most that the board's link carries
    dsp: int | None = None
    lut: int | None = None
    ff: int | None = None
    bram: float | None = None
    # Estimated for the core or, once the board is routed, counted for the whole design.
    resources_basis: Basis | None = None
    resources_for: str | None = None  # the board or, without one, a chip family
    mismatches: dict[str, int] = {}  # by simulation, against the integer reference  # noqa: RUF012
    layers: tuple[LayerResults, ...] = ()

    def lines(self) -> list[tuple[str, str, str]]:
        """A name, a figure and how it was found, for each thing that is known."""
        lines = []
        if quality := self.quality:
            text = f"{figure(quality.in_fixed, share=True)} in fixed point"
            if quality.in_float is not None:
                text += f", {figure(quality.in_float, share=True)} in float"
            lines.append((quality.name, text, f"counted on {quality.samples:,} test samples"))
        peer = "the integer reference" if self.quality else "NumPy"  # a library has no network
        for task, count in self.mismatches.items():
            lines.append((task, f"{count:,} mismatches", f"counted, against {peer}"))
        if self.cycles_basis:
            core = f"{self.cycles_basis}, of the core"
            lines.append(("pace", f"{figure(self.cycles_per_image)} cycles per image", core))
            if self.latency_cycles is not None:
                lines.append(("latency", f"{figure(self.latency_cycles)} cycles", core))
            if self.board:
                rate = f"{figure(self.images_per_second)} images/s at {self.clock_mhz:g} MHz"
                counted = self.cycles_basis == self.resources_basis == "counted"
                lines.append((self.board, rate, core if counted else "estimated, of the core"))
            if self.link_images_per_second:
                rate = f"at most {figure(self.link_images_per_second)} images/s"
                lines.append(("link", f"{rate}: the {self.slower_part} is slower", "estimated"))
        if self.resources_basis:
            size = f"{figure(self.dsp)} DSP, {figure(self.lut)} LUT, {figure(self.bram)} block RAM"
            lines.append(("resources", size, self.resources_note))
        return lines

    @property
    def slower_part(self) -> Literal["link", "core"] | None:
        link, core = self.link_images_per_second, self.images_per_second
        return ("link" if link < core else "core") if link and core else None

    @property
    def resources_note(self) -> str:
        what = "the whole design" if self.resources_basis == "counted" else "the core"
        return f"{self.resources_basis}, of {what} on {self.resources_for}"

    def __repr__(self) -> str:
        width = max((len(name) for name, _, _ in self.lines()), default=0)
        lines = (f"{name:<{width}}  {text} ({basis})" for name, text, basis in self.lines())
        return "\n".join(lines) or f"Up to date: {', '.join(self.tasks) or 'no task'}."

    def __str__(self) -> str:
        return repr(self)

    def _repr_html_(self) -> str:
        from winoforge.results.markup import markup

        return markup("results", results=self)
