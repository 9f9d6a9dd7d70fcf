"""`winoforge.Project`: a project from Python."""
