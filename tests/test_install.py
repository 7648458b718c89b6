"""Saring as a user gets it: in a new environment, outside the checkout, with no extras."""

import ast
import json
import os
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
SOURCE = PYPROJECT["tool"]["setuptools"]["package-dir"].values()
UV = [sys.executable, "-m", "uv"]


def run(*command, cwd, status=0):
    ran = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, encoding="utf-8")
    assert ran.returncode == status, ran.stdout + ran.stderr
    return ran.stderr if status else ran.stdout


def declared(*extras):
    project = PYPROJECT["project"]
    needs = [need for extra in extras for need in project["optional-dependencies"][extra]]
    return {canonicalize_name(Requirement(need).name) for need in project["dependencies"] + needs}


def imported_modules(folders):
    for path in (path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


@pytest.mark.parametrize(("folders", "more"), [(SOURCE, []), (["tests", "scripts"], ["dev"])])
def test_every_imported_library_is_declared(folders, more):
    allowed = declared("cluster", "doccano", "neural", "onnx", *more) | {"saring"}
    providers = packages_distributions()
    modules = {*imported_modules(folders)} & providers.keys()
    assert "numpy" in modules
    undeclared = [
        name for name in modules if allowed.isdisjoint(map(canonicalize_name, providers[name]))
    ]
    assert undeclared == []


def test_every_package_folder_is_installed():
    folders = {path.parent for name in SOURCE for path in (ROOT / name).rglob("__init__.py")}
    names = {".".join(["saring", *folder.relative_to(ROOT).parts]) for folder in folders}
    assert names == {*PYPROJECT["tool"]["setuptools"]["packages"]}


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the files that git would take."""
    folder = tmp_path_factory.mktemp("clone")
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "-m", "test"]):
        run(*git, *step, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def scripts(clone, tmp_path_factory):
    """The programs of an environment with the wheel, and the newest pydantic and urllib3."""
    folder = tmp_path_factory.mktemp("base")
    run(*UV, "build", "--wheel", "--out-dir", folder, clone, cwd=folder)
    run(*UV, "venv", "--python", sys.executable, "env", cwd=folder)
    packages = [*folder.glob("*.whl"), "pydantic>=2", "urllib3>=2", "pytest", "hypothesis"]
    pins = ["--constraint", clone / "constraints.txt"]
    run(*UV, "pip", "install", "--python", "env", *pins, *packages, cwd=folder)
    return folder / "env" / ("Scripts" if os.name == "nt" else "bin")


@pytest.mark.slow
def test_the_base_install_runs_the_demo_without_torch(scripts, tmp_path):
    demo = json.loads(run(scripts / "saring", "demo", "demo", "--json", cwd=tmp_path))
    assert demo["test"]["macro_f1"] > 0.8
    installed = run(*UV, "pip", "freeze", "--python", scripts.parent, cwd=tmp_path)
    assert "tweepy==" in installed and "torch==" not in installed and "doccano" not in installed


@pytest.mark.slow
def test_the_base_install_names_the_extra_that_doccano_needs(scripts, tmp_path):
    error = run(scripts / "saring", "annotate", "server", "start", cwd=tmp_path, status=1)
    assert 'pip install ".[doccano]"' in error


@pytest.mark.slow
def test_the_services_outlast_faults_with_the_newest_urllib3(scripts, clone):
    """Every other test runs on urllib3 1, for Doccano's client."""
    services = ["collect/sources/x", "collect/sources/youtube", "annotate/rounds/test_asking.py"]
    paths = [f"tests/{service}" for service in services]
    chosen = ["-k", "_fault or refusal or an_address", "-rp"]
    report = run(scripts / "pytest", *chosen, *paths, cwd=clone)
    assert [path for path in paths if f"PASSED {path}" not in report] == []


@pytest.mark.slow
def test_a_git_url_installs_the_same_files_as_the_wheel(scripts, clone, tmp_path):
    def files(package):
        paths = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(package): path.read_bytes() for path in paths}

    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile"]
    run(*pip, "--target", tmp_path, f"git+{clone.as_uri()}", cwd=tmp_path)
    (from_wheel,) = scripts.parent.glob("**/site-packages/saring")
    assert files(tmp_path / "saring") == files(from_wheel) != {}
