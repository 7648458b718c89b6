import subprocess
import sys

import pytest

from saring.collect import filter_posts, funnel, import_posts, list_imports, undo_import
from saring.core import InputError
from saring.core.posts import Post, store_posts

MALAY = "aku tak nak pergi kedai tu"


def texts(project):
    with project.read() as db:
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
        return [row[0] for row in db.execute("SELECT text FROM posts ORDER BY seq")]


def label(project, text):
    with project.write() as db:
        store_posts(db, [Post(text)], kind="labelled", source="l", digest=None)


def test_undo_keeps_what_another_import_also_brought(project, add, saring):
    add("satu", "dua"), add("dua", "tiga")
    undone = saring("-C", project.root, "collect", "undo", 1, "--json").json
    assert (undone["removed"], undone["shared"], texts(project)) == (1, 1, ["dua", "tiga"])
    listed = saring("-C", project.root, "collect", "imports", "--json").json["imports"]
    assert [(one["number"], one["posts"]) for one in listed] == [(2, 2)]
    assert (undo_import(project, 2).removed, texts(project)) == (2, [])
    assert add("satu").files[0].number == 3


@pytest.mark.parametrize(("link", "key"), [("posts (id)", "id"), ("posts", "seq")])
def test_undo_keeps_and_reports_what_any_table_needs(project, add, link, key):
    add({"id": "a", "text": "satu"}, {"id": "b", "text": "dua"})
    with project.write() as db:
        db.execute(f"CREATE TABLE notes (post REFERENCES {link})")
        db.execute(f"INSERT INTO notes SELECT {key} FROM posts WHERE id = 'b' UNION SELECT NULL")
    undone = undo_import(project, 1)
    assert (undone.removed, undone.in_use, texts(project)) == (1, ["b"], ["dua"])
    assert list_imports(project)[0].posts == 1


@pytest.mark.parametrize("labelled_first", [True, False])
def test_a_labelled_post_is_collected_only_while_its_import_stands(project, add, labelled_first):
    if labelled_first:
        label(project, "roti &amp; kopi")
    number = add("roti &amp; kopi").files[0].number
    if not labelled_first:
        label(project, "roti &amp; kopi")
    assert (len(texts(project)), funnel(project).collected) == (1, 1)
    assert undo_import(project, number).shared == 1
    assert (len(texts(project)), funnel(project).collected) == (1, 0)


def test_a_repeat_is_judged_afresh_when_its_first_copy_goes(project, add):
    add(MALAY), add(MALAY.upper())
    assert filter_posts(project).dropped["repeat"] == 1
    undo_import(project, 1)
    assert (funnel(project).new, filter_posts(project).kept) == (1, 1)


@pytest.mark.parametrize("number", [1, 2, 10**30])
def test_only_a_collected_import_can_be_undone(project, number):
    label(project, "satu")
    with pytest.raises(InputError, match="There is no import"):
        undo_import(project, number)


def test_one_bad_file_leaves_the_project_as_it_was(project, write):
    with pytest.raises(InputError, match=r"b\.csv holds no posts"):
        import_posts(project, [write("a.txt", "satu\ndua"), write("b.csv", "text\n")])
    assert (funnel(project).collected, list_imports(project)) == (0, [])


def test_a_repeated_import_is_not_a_second_one(project, add):
    first, second = add("satu", "satu", "dua"), add("satu", "satu", "dua")
    assert (first.added, second.added, second.known) == (3, 0, 3)
    assert [one.number for one in list_imports(project)] == [second.files[0].number]


@pytest.mark.slow
def test_importing_and_counting_load_nothing_heavy(project, write):
    script = (
        "import sys, saring.collect as c, saring.core as k\n"
        "project = k.open_project(sys.argv[1]); c.import_posts(project, sys.argv[2])\n"
        "print(c.funnel(project).new, *{'numpy', 'pandas', 'tweepy'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, project.root, write("a.txt", "satu")]
    assert subprocess.check_output(command, text=True).split() == ["1"]
