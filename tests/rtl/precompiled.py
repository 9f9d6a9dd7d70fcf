"""Verilator's headers, parsed once, since they take g++ longer than a small design does."""

from dataclasses import replace
from functools import cache

from winoforge.engines.verilate import MODEL_FLAGS, common_flags, include_folder
from winoforge.runner.job import local_job
from winoforge.runner.places import cache_folder
from winoforge.runner.tools import Tool

HEADERS = ("fstream", "iterator", "random", "verilated.h")


@cache
def _compiler(folder):
    job = local_job(folder)
    header = folder / "headers.h"
    header.write_text("".join(f"#include <{name}>\n" for name in HEADERS))
    flags = [*common_flags(include_folder(job)), *MODEL_FLAGS, "-O0", "-pthread"]
    job.run("g++", [*flags, "-x", "c++-header", header])
    return Tool("g++", (*job.tool("g++").command, "-include", str(header)))


def quick_job(folder):
    """For builds at -O0. With other flags, g++ just reads the headers as text."""
    return replace(local_job(folder), tools={"g++": _compiler(cache_folder() / "precompiled")})
