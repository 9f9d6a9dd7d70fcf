import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from winoforge.cli.main import main
from winoforge.config.load import load_project

REPOSITORY = Path(__file__).parents[2]


def test_a_new_project_is_the_repositorys_own(tmp_path):
    folder = tmp_path / "new" / "my project"
    assert main(["init", str(folder)]) == 0
    assert {file.name for file in folder.iterdir()} == {"project.yaml", "dodo.py", ".gitignore"}
    assert load_project(folder) == load_project(REPOSITORY)
    assert (folder / "dodo.py").read_text() == (REPOSITORY / "dodo.py").read_text()
    assert len((folder / "dodo.py").read_text().splitlines()) == 1


def test_nothing_is_overwritten(tmp_path, capsys):
    (tmp_path / "project.yaml").write_text("mine")
    assert main(["init", str(tmp_path)]) == 1
    assert "already holds" in capsys.readouterr().err
    assert main(["init", str(tmp_path / "project.yaml")]) == 1
    assert [file.name for file in tmp_path.iterdir()] == ["project.yaml"]
    assert main(["init", str(tmp_path), "--ci", "gitlab"]) == 0
    assert (tmp_path / "project.yaml").read_text() == "mine"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_github_pipeline_passes_actionlint(tmp_path):
    main(["init", str(tmp_path), "--ci", "github"])
    workflow = tmp_path / ".github/workflows/build.yml"
    linted = subprocess.run(["actionlint", workflow], capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, "")
    assert "\nwinoforge" in "\n" + (tmp_path / "requirements.txt").read_text()


def test_the_gitlab_pipeline_keeps_the_cache_and_the_results(tmp_path):
    main(["init", str(tmp_path), "--ci", "gitlab"])
    job = yaml.safe_load((tmp_path / ".gitlab-ci.yml").read_text())["build"]
    [kept] = job["cache"]["paths"]
    assert job["variables"]["WINOFORGE_CACHE"].startswith(f"$CI_PROJECT_DIR/{kept}")
    assert {"build/report.html", "build/*/design.*"} <= set(job["artifacts"]["paths"])
    assert kept in (tmp_path / ".gitignore").read_text().split()
