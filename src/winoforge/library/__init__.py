"""A project with `library: {}`: its plan, checks and folders. runtime/library has the functions."""
