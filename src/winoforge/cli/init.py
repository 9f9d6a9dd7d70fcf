"""`winoforge init`: a project of the user's own."""

import argparse
import shlex
from pathlib import Path

from winoforge.errors import WinoforgeError
from winoforge.resources import TEMPLATES
from winoforge.runtime.output import write_output

# Each file of the project, and its template.
FILES = {"project.yaml": "project.yaml", "dodo.py": "dodo.py.txt", ".gitignore": "gitignore"}
PIPELINES = {
    "github": (".github/workflows/build.yml", "github.yml"),
    "gitlab": (".gitlab-ci.yml", "gitlab.yml"),
}


def register(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "init",
        help="make a new project",
        description="Writes project.yaml, dodo.py and .gitignore. No file is ever overwritten.",
    )
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument(
        "--ci", choices=list(PIPELINES), help="write a pipeline too, also for an existing project"
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    if folder.exists() and not folder.is_dir():
        raise WinoforgeError(f"{folder} is a file. Give a folder's name.")
    contents = {name: _template(source) for name, source in FILES.items()}
    if arguments.ci:
        name, source = PIPELINES[arguments.ci]
        contents |= {name: _template(source), "requirements.txt": _requirement()}
    present = [
        name for name in contents if (folder / name).exists() or (folder / name).is_symlink()
    ]
    if len(present) == len(contents) or ("project.yaml" in present and not arguments.ci):
        raise WinoforgeError(f"{folder} already holds a project. Nothing was changed.")
    if "dodo.py" in present and b"winoforge" not in (folder / "dodo.py").read_bytes():
        raise WinoforgeError(f"{folder} holds another project's dodo.py. Choose another folder.")
    for name, content in contents.items():
        if name not in present:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            write_output(folder / name, content.encode())
        print(f"{'kept ' if name in present else 'wrote'} {folder / name}")
    if ".gitignore" in present and b"build" not in (folder / ".gitignore").read_bytes():
        print("Add build/ to .gitignore.")
    if arguments.ci:
        print("The pipeline installs requirements.txt: check that CI can reach what it names.")
    print(f"Build it with: cd {shlex.quote(str(folder))} && doit")
    return 0


def _template(name: str) -> str:
    return (TEMPLATES / "init" / name).read_text(encoding="utf-8")


def _requirement() -> str:
    """The very winoforge that is running, as far as pip recorded where it came from."""
    import json
    from importlib.metadata import distribution
    from urllib.parse import urlsplit

    installed = distribution("winoforge")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    if "vcs_info" in origin and url.scheme in ("https", "ssh"):
        source = origin["vcs_info"]
        return f"winoforge @ {source['vcs']}+{url.geturl()}@{source['commit_id']}\n"
    # A bare name would fetch whatever a package index holds under it.
    return "# Fill in where CI can fetch winoforge.\nwinoforge @ git+https://HOST/PATH@COMMIT\n"
