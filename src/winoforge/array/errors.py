"""How the array refuses a network or a setting."""

from winoforge.errors import WinoforgeError


class NotOnArray(WinoforgeError):
    pass


def refusal(name: str, reason: str) -> NotOnArray:
    return NotOnArray(f"layer {name!r}: {reason}")
