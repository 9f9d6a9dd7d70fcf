"""Jinja2 with the project's rules: an undefined name is an error, and nothing is escaped."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from winoforge.resources import TEMPLATES


def render(
    template: str,
    target: Path,
    /,
    filters: dict[str, Callable[..., str]] | None = None,
    **values: Any,
) -> None:
    """Writes `templates/<template>` to `target`. Users' text must go through a quoting filter."""
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(filters or {})
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(environment.get_template(template).render(values), encoding="utf-8")
