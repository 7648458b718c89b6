import re
import runpy
import shlex
from importlib import import_module
from pathlib import Path
from typing import get_origin, get_type_hints

import openpyxl
import pytest
from typer.main import get_command

from saring.cli import app
from saring.core import Tabular

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = {path: path.read_text(encoding="utf-8") for path in [README, *ROOT.glob("docs/**/*.md")]}
REFERENCE = runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))
COMMANDS = dict(REFERENCE["walk"](get_command(app)))


def test_every_command_argument_and_flag_has_help():
    assert [name for name, command in COMMANDS.items() if not command.help] == []
    parameters = [
        (name, parameter) for name, command in COMMANDS.items() for parameter in command.params
    ]
    assert [(name, parameter.name) for name, parameter in parameters if not parameter.help] == []


def test_every_command_takes_json():
    leaves = {name for name, command in COMMANDS.items() if not hasattr(command, "commands")}
    assert {name for name in COMMANDS if "--json" in flags_of(name)} == leaves


def test_the_generated_pages_match_the_program():
    for file, text in REFERENCE["pages"]().items():
        assert PAGES[ROOT / "docs" / "reference" / file] == text, "Run `make reference`."


@pytest.mark.parametrize("package", sorted(REFERENCE["API"].keys()))
def test_a_package_offers_all_that_its_page_lists(package):
    assert {*REFERENCE["API"][package]} <= {*import_module(f"saring.{package}").__all__}


def test_every_command_has_a_function():
    served = {f"saring {name}" for names in REFERENCE["API"].values() for name in names.values()}
    leaves = {name for name, command in COMMANDS.items() if not hasattr(command, "commands")}
    assert leaves - served == {"saring annotate question list"}


@pytest.mark.parametrize("package", sorted(REFERENCE["API"].keys()))
def test_every_result_shows_as_a_table(package):
    module = import_module(f"saring.{package}")
    for name in REFERENCE["API"][package]:
        returned = get_type_hints(getattr(module, name))["return"]
        for result in REFERENCE["results_in"](returned):
            if result.__name__ not in REFERENCE["OPAQUE"]:
                assert issubclass(result, Tabular), name
                assert get_origin(returned) is not list, f"{name} should return a TabularList"


def test_the_python_example_runs_and_its_results_are_tables(
    invent, write_csv, tmp_path, monkeypatch
):
    texts = invent(60)
    write_csv("tweets.csv", ["text"], zip(texts))
    votes = [(text, *["hate" if "bodoh" in text else "non-hate"] * 3) for text in texts]
    write_csv("votes.csv", ["text", "annotator 1", "annotator 2", "annotator 3"], votes)
    monkeypatch.chdir(tmp_path)
    page, names = PAGES[ROOT / "docs" / "reference" / "projects.md"], {}
    example, tables = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(example, names)
    assert "macro_f1" in names["train"].list_models(names["project"])[0]._repr_html_()
    dropped, releases = (eval(line, names) for line in tables.splitlines())
    assert dropped.loc["repeat", "dropped"] == 0
    assert releases[["version", "rows.train"]].values.tolist() == [["1.0.0", 48]]


def flags_of(name):
    return {flag for parameter in COMMANDS[name].params for flag in parameter.opts}


def test_examples_use_commands_and_flags_that_exist():
    text = "\n".join(PAGES.values()).replace("\\\n", "")
    examples = re.findall(r"^(?:\$ )?(saring (?!train COMMAND)[^#\n]+)", text, re.MULTILINE)
    assert examples
    for example in examples:
        name = max((known for known in COMMANDS if f"{example} ".startswith(f"{known} ")), key=len)
        assert "--json" in flags_of(name), f"{example} names no command"
        assert set(re.findall(r"--[\w-]+", example)) <= flags_of(name), example


def test_the_readme_links_to_every_page():
    """Sphinx checks the links between the pages."""
    linked = {ROOT / target for target in re.findall(r'[("](docs/[^)#"]+)', PAGES[README])}
    pictures = {ROOT / "docs" / name for name in ("page.png", "phone.png", "report.png")}
    assert linked == {*PAGES, *pictures} - {README, ROOT / "docs" / "index.md"}
    assert all(path.exists() for path in linked)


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
    optional = {"init", "backup", "audit"}
    for program, *arguments in filter(None, lines):
        if program == "cd":
            monkeypatch.chdir(arguments[0])
            continue
        if not optional & set(arguments[:3]):
            status = saring("status", "--json").json
            named = [status["next"], *(step["command"] for step in status["also"])]
            assert arguments[:2] in [command.split()[1:3] for command in named]
        if arguments[:2] == ["annotate", "close"]:
            fill_in_workbooks(Path.cwd())
        ran = saring(*arguments)
        assert ran.status == 0, ran.err
    status = saring("status", "--json").json
    assert (status["gold"], status["labelled"], status["models"]) == (350, 650, ["ngram"])
    assert not {"estimate", "package"} & {step["command"].split()[2] for step in status["also"]}
    assert "zul" not in Path("saring.toml").read_text(encoding="utf-8")
