"""The report's templates, with their filters."""

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from winoforge.report.summary import rate_text
from winoforge.resources import TEMPLATES
from winoforge.search.score import band


def template(name: str) -> Template:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES / "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"number": _number, "percent": _percent, "rate": rate_text, "band": band}
    return environment.get_template(name)


def _number(value: float | None) -> str:
    return "\N{EN DASH}" if value is None else f"{value:,.1f}".removesuffix(".0")


def _percent(value: float | None, places: int = 1) -> str:
    return "\N{EN DASH}" if value is None else f"{value:.{places}%}"
