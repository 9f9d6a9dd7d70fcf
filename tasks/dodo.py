"""What a project's one-line dodo.py imports."""

from winoforge.runner.plugin import DOIT_CONFIG, plugin_for
from winoforge.tasks.assembly import DEFINITION

__all__ = ["DOIT_CONFIG", "task_winoforge"]

task_winoforge = plugin_for(DEFINITION)
