"""Saring as a user gets it: in a new environment, outside the checkout, with no extras."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(*command, cwd):
    ran = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, encoding="utf-8")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@pytest.mark.slow
def test_the_wheel_and_a_git_url_each_run_the_demo(tmp_path):
    source = tmp_path / "source"
    for name in run(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT
    ).splitlines():
        if (ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "-m", "test"]):
        run(*git, *step, cwd=source)
    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, cwd=source)
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")

    for number, package in enumerate([*tmp_path.glob("*.whl"), f"git+{source.as_uri()}"]):
        pins = ["--no-compile", "--constraint", ROOT / "constraints.txt"]
        run(scripts / "pip", "install", *pins, package, cwd=tmp_path)
        demo = json.loads(run(scripts / "saring", "demo", f"demo-{number}", "--json", cwd=tmp_path))
        assert demo["test"]["macro_f1"] > 0.8
        run(scripts / "pip", "uninstall", "--yes", "saring", cwd=tmp_path)
    assert number == 1
    assert "torch==" not in run(scripts / "pip", "freeze", cwd=tmp_path)
