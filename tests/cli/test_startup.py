import subprocess
import sys

from saring.core import init_project
from saring.workflow import demo

HEAVY = {
    *("pandas", "torch", "datasets", "sklearn", "transformers", "matplotlib"),
    *("scipy", "statsmodels", "pyarrow", "openpyxl", "ftfy", "wordfreq", "multiprocessing"),
    *("flask", "waitress", "segno"),
}


def imported_by(*arguments):
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "saring.cli", *arguments],
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported
    return imported


def test_help_imports_nothing_heavy():
    assert not imported_by("--help") & (HEAVY | {"numpy", "jinja2", "yaml"})


def test_importing_posts_does_without_numpy(tmp_path):
    init_project(tmp_path)
    (file := tmp_path / "posts.csv").write_text("text\naku tak nak pergi\n", encoding="utf-8")
    assert not imported_by("-C", tmp_path, "collect", "import", file) & (HEAVY | {"numpy"})


def test_status_imports_nothing_heavy_with_rounds_a_release_and_a_model(tmp_path):
    assert not imported_by("-C", demo(tmp_path / "demo").project, "status") & HEAVY
