"""The error that users see as a message, never as a traceback."""


class WinoforgeError(Exception):
    """Something the user can put right. The text names the thing, the rule and the fix."""
