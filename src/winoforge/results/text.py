"""Settings and figures as people read and type them."""

import json
import re
import shlex
from collections.abc import Mapping
from typing import Any

from winoforge.config.yaml_file import parse_yaml

DASH = "\N{EN DASH}"


def typed(value: Any) -> str:
    """As it is written after `KEY=`."""
    is_word = isinstance(value, str) and re.fullmatch(r"[\w./~][\w./:+-]*(?<!:)", value)
    if is_word and not value.startswith("...") and parse_yaml(value.encode(), value) == value:
        return str(value)
    return json.dumps(value, ensure_ascii=False)


def command_words(settings: Mapping[str, Any]) -> str:
    """To paste into a shell, after `doit`."""
    return shlex.join(f"{key}={typed(value)}" for key, value in settings.items())


def figure(value: float | None, *, share: bool = False) -> str:
    if value is None:
        return DASH
    if share:
        return f"{value:.2%}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
