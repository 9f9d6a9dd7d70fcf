"""What a library adds to an array's deployment folder."""

from pathlib import Path

from winoforge.resources import BINDINGS, PACKAGE


def library_files() -> dict[Path, Path]:
    """Each file, by its place in the folder."""
    runtime = PACKAGE / "runtime"
    modules = [PACKAGE / "numpy.py", runtime / "array/builder.py", *runtime.glob("library/*.py")]
    bindings = (file for file in BINDINGS.rglob("*") if file.is_file())
    return {
        **{file.relative_to(PACKAGE.parent): file for file in sorted(modules)},
        **{file.relative_to(BINDINGS): file for file in sorted(bindings)},
    }
