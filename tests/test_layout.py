import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from saring.annotate.platforms import PLATFORMS
from saring.annotate.questions import KINDS
from saring.collect.filters import FILTERS
from saring.collect.sources import FILE_SOURCES
from saring.train.recipes.recipe import DETECTORS

ROOT = Path(__file__).parents[1]
LOWEST_FIRST = [
    *("guidelines", "core", "collect", "annotate", "corpus", "train", "workflow"),
    *("dashboard", "cli"),
]
TREES = {
    path.relative_to(ROOT): ast.parse(path.read_text(encoding="utf-8"))
    for folder in LOWEST_FIRST
    for path in (ROOT / folder).rglob("*.py")
}


def nodes(kinds):
    for path, tree in TREES.items():
        yield from ((path, node) for node in ast.walk(tree) if isinstance(node, kinds))


def imports():
    """By file, the files that it imports: at its top, in a function, or only for types."""
    imported = {path: set() for path in TREES}
    for path, node in nodes(ast.ImportFrom):
        assert not (node.module or "").startswith("saring"), f"{path}: make the import relative"
        for name in node.names if node.level else ():
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            ways = [base] if offers(base, name.name) else [base / name.name, base]
            files = (file for way in ways for file in (way / "__init__.py", Path(f"{way}.py")))
            imported[path].add(next(file for file in files if file in TREES))
    return imported


def offers(package, name):
    """A package may offer a function under the name of one of its modules."""
    statements = getattr(TREES.get(package / "__init__.py"), "body", [])
    taken = (node for node in statements if isinstance(node, ast.ImportFrom) and node.module)
    return any(alias.name == name for node in taken for alias in node.names)


@pytest.mark.parametrize("folder", LOWEST_FIRST[1:])
def test_a_folder_imports_only_folders_below_it(folder):
    used = {
        target.parts[0]
        for path, to in imports().items()
        if path.parts[0] == folder
        for target in to
    }
    assert used and used <= set(LOWEST_FIRST[: LOWEST_FIRST.index(folder) + 1])


ANNOTATE = [
    *("store", "consent", "background", "stats", "questions", "votes", "decisions", "figures"),
    *("platforms", "rounds"),
]


def test_the_parts_of_annotate_import_only_what_those_below_them_offer():
    def part(path):
        return Path(path.parts[1]).stem if path.parts[0] == "annotate" else None

    crossings = [
        (path, used)
        for path, to in imports().items()
        for used in to
        if part(used) not in (None, part(path), "__init__")
    ]
    assert crossings
    for path, used in crossings:
        assert used.name == "__init__.py" or len(used.parts) == 2, f"{path} reaches into {used}"
        assert part(path) in ("__init__", *ANNOTATE[ANNOTATE.index(part(used)) :]), path


def test_only_erasing_changes_a_vote():
    change = re.compile(r"(INSERT INTO|UPDATE|DELETE FROM) votes\b")
    changes = {
        (statement, path.as_posix())
        for path, node in nodes(ast.Constant)
        for statement in change.findall(str(node.value))
    }
    assert changes == {
        ("INSERT INTO", "annotate/store/tasks.py"),
        ("DELETE FROM", "annotate/store/models.py"),  # the failures of a model that never voted
        ("DELETE FROM", "workflow/store.py"),
    }


def test_no_files_import_each_other_in_a_circle():
    assert len([*TopologicalSorter(imports()).static_order()]) == len(TREES)


def test_no_class_name_is_used_twice():
    names = Counter(node.name for _, node in nodes(ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_sql_stands_only_in_stores():
    statement = re.compile(r"\b(SELECT|INSERT|UPDATE|DELETE|CREATE|PRAGMA|VACUUM)\b")
    with_sql = {path for path, node in nodes(ast.Constant) if statement.search(str(node.value))}
    assert {path.as_posix() for path in with_sql if "store" not in path.with_suffix("").parts} == {
        # The stores of what all stages share.
        "core/copies.py",
        # A database of its own.
        "train/neural/transformer.py",
    }


# Each folder, with its members' names and classes.
CONTRACTS = {
    "collect/sources": ([], FILE_SOURCES),
    "collect/filters": (FILTERS, []),
    "annotate/platforms": (PLATFORMS, PLATFORMS.values()),
    "annotate/questions": (KINDS, KINDS.values()),
    "train/detectors": (DETECTORS, DETECTORS.values()),
}
# These name something else: a way to combine models, and one of the user's models.
HOMONYMS = re.compile(r"method == 'stack'|'ngram' in models")


@pytest.mark.parametrize("folder", CONTRACTS)
def test_code_outside_a_contracts_folder_tests_no_members_name(folder):
    names, classes = CONTRACTS[folder]
    member = re.compile(
        "|".join([*map(repr, names), *(rf"\b{kind.__name__}\b" for kind in classes)])
    )
    tests = [
        f"{path}: {ast.unparse(node)}"
        for path, node in nodes((ast.Compare, ast.MatchValue, ast.MatchClass, ast.Call))
        if not path.is_relative_to(folder)
        and (not isinstance(node, ast.Call) or getattr(node.func, "id", "") == "isinstance")
    ]
    assert [test for test in tests if member.search(HOMONYMS.sub("", test))] == []


def test_tests_mirror_the_source():
    tested = {path.parent.relative_to(ROOT / "tests") for path in ROOT.glob("tests/*/**/test_*.py")}
    assert tested <= {path.parent for path in TREES}
    assert {path.parts[0] for path in tested} >= {*LOWEST_FIRST[1:]}
