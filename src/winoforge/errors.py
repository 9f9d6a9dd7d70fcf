"""The error that users see as a message. It is defined in `runtime`, which boards need too."""

from winoforge.runtime.errors import WinoforgeError

__all__ = ["WinoforgeError"]
