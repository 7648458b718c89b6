import re
import shlex
from pathlib import Path

import openpyxl
import pytest
from typer.main import get_command

from saring.cli import app

ROOT = Path(__file__).parents[1]
PAGES = {
    path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


def commands(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


def test_every_command_and_flag_is_documented():
    missing = []
    for name, command in commands(get_command(app)):
        flags = [flag for option in command.params for flag in option.opts if flag.startswith("--")]
        assert "--json" in flags
        pages = "\n".join(text for text in PAGES.values() if name in text)
        wanted = [name, *(flag for flag in flags if flag != "--json")]
        missing += [(name, word) for word in wanted if not re.search(rf"{word}(?![\w-])", pages)]
    assert missing == []


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page, text in PAGES.items():
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
        assert page.name == "README.md" or f"docs/{page.name}" in PAGES[ROOT / "README.md"]


def fill_in_workbooks(folder):
    """Everyone knows the answer but Zul, who sees no hate, and Dr Boon, who sees more of it."""
    for path in folder.glob("rounds/*/*.xlsx"):
        book = openpyxl.load_workbook(path)
        rows = [row for row in book["posts"].iter_rows(min_row=2) if row[-2].value is None]
        for _, text, *_, label, _ in rows:
            hate = "bodoh" in text.value and "zul" not in path.name
            hate |= "boon" in path.name and "kucing" in text.value
            label.value = "hate" if hate else "non-hate"
        if rows:
            book.save(path)


@pytest.mark.slow
def test_the_tutorial_runs_and_status_names_each_step(
    saring, invent, write_csv, tmp_path, monkeypatch
):
    write_csv("tweets.csv", ["text"], zip(invent(1000)))
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```sh\n(.*?)```", PAGES[ROOT / "docs" / "tutorial.md"], re.DOTALL)
    lines = [shlex.split(line, comments=True) for block in blocks for line in block.splitlines()]
    optional = {"init", "status", "backup", "agreement", "rank", "audit"}
    for program, *arguments in filter(None, lines):
        if program == "cd":
            monkeypatch.chdir(arguments[0])
            continue
        if not optional & set(arguments[:3]):
            status = saring("status", "--json").json
            named = [status["next"], *(step["command"] for step in status["also"])]
            assert arguments[:2] in [command.split()[1:3] for command in named]
        if arguments[:2] == ["annotate", "pull"]:
            fill_in_workbooks(Path.cwd())
        ran = saring(*arguments)
        assert ran.status == 0, ran.err
    status = saring("status", "--json").json
    assert (status["gold"], status["labelled"], status["models"]) == (350, 650, ["ngram"])
    assert "zul" not in Path("saring.toml").read_text(encoding="utf-8")
