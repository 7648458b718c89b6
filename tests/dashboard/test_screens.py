import sqlite3

import pytest

from saring import annotate, collect
from saring.dashboard.markup import marked
from saring.workflow import find_posts

ROUTES = ["home", "posts", "add", "words", "guideline", "labels", "rounds", "releases", "models"]


def test_every_screen_of_an_empty_project_opens(tab):
    assert "0 collected" in tab.text("")
    for route in ROUTES:
        assert "Home Posts" in tab.text(route)
    assert "There is no round" in tab.get("round?name=r").text


def test_posts_are_filtered_paged_and_shown_with_their_history(tab, project, stock, invent):
    stock(invent(30), note="kasar sikit")
    assert "1 to 25 of 30" in tab.text("posts") and "26 to 30 of 30" in tab.text("posts?offset=25")
    assert "20 posts" in tab.text("posts?disputed=on")
    assert "10 posts" in tab.text("posts?label=hate&q=bodoh&status=kept")
    assert "has no word" in tab.text("posts?q=%3F")
    assert "bodoh 10" in tab.text("words?near=&label=hate")
    for to in ("keep", "review"):
        assert "2 posts selected" in tab.text(f"selection?to={to}&ids=p1&ids=p2")
    assert "30 posts selected" in tab.text("selection?to=keep&every=30&status=kept")
    assert "Together" in tab.text("words?near=bodoh")
    stakes = tab.text("discard?name=r")
    assert "90 answers" in stakes and "30 posts" in stakes
    assert 'name="_action" value="discard"' not in tab.get("round?name=r").text
    annotate.exclude(project, "siva")
    assert "Decide again" in tab.text("home") and "Votes have changed" in tab.text("releases")
    shown = tab.text("post?id=p1")
    assert "aminah r non-hate kasar sikit" in shown and "siva r hate excluded" in shown
    assert "No post matches" in tab.text("posts?disputed=on")


def test_a_round_shows_the_progress_pages_figures(tab, project, stock, invent):
    stock(invent(12))
    kappa = f"{annotate.agreement(project).fleiss_kappa.value:z.2f}"
    shown = tab.text("round?name=r")
    assert "36 of 36 answers are in" in shown and kappa in shown and kappa in tab.text("home")


def test_the_supervisors_file_has_no_post_name_or_link_unless_asked(
    project, stock, invent, saring, tmp_path
):
    texts = invent(12)
    stock(texts, name="siva's chat.csv", note="nota rahsia")
    annotate.new_round(
        project, "r2", ids=["p0"], annotators=["aminah", "meiling", "siva"], via="web"
    )
    annotate.round_links(project, "r2")

    def written(*flags):
        saring("-C", project.root, "report", file := tmp_path / "report.html", *flags)
        return file.read_text(encoding="utf-8")

    plain = written()
    assert "annotator-3" in plain and "<svg" in plain
    private = [*texts, "aminah", "meiling", "siva", "rahsia", "://", "href", "src=", str(tmp_path)]
    assert [word for word in private if word in plain] == []
    assert "siva" in written("--with-names") and texts[1] in written("--with-posts")


def test_no_screen_goes_through_every_post_again(
    tab, project, stock, invent, write_csv, monkeypatch
):
    """Counted in SQLite's steps, which do not depend on the machine."""
    stock(invent(9))
    routes = [*ROUTES, "posts?status=kept", "posts?label=hate", "posts?disputed", "posts?q=bodoh"]
    routes += ["post?id=p1", "round?name=r", "posts?month=2025-01"]
    steps, connect = [], sqlite3.connect

    def counting(*arguments, **options):
        db = connect(*arguments, **options)
        db.set_progress_handler(lambda: steps.append(1), 100)
        return db

    def work(route):
        tab.text(route)
        steps.clear()
        tab.text(route)
        return len(steps)

    def add(first, last):
        rows = ([f"hantaran nombor {number}"] for number in range(first, last))
        collect.import_posts(project, write_csv(f"{last}.csv", ["text"], rows))

    monkeypatch.setattr(sqlite3, "connect", counting)
    add(0, 50)
    few = {route: work(route) for route in routes}
    add(50, 5000)
    assert [route for route in routes if work(route) > few[route] + 10] == []
    assert "5,009 collected" in tab.text("home")
    mixed = tab.text(f"selection?to=review&ids=p1&ids={find_posts(project, 'nombor').posts[0].id}")
    assert "A review round of 1 post" in mixed and "A main round of 1 new post" in mixed


@pytest.mark.parametrize(
    ("text", "spans", "expected"),
    [
        ("a <b> c", [(3, 4)], "a &lt;<mark>b</mark>&gt; c"),
        ("0123456789 hit 0123456789", [(11, 14)], "…9 <mark>hit</mark> 01…"),
    ],
)
def test_a_hit_is_marked_in_its_context(text, spans, expected):
    assert marked(text, spans, length=8) == expected
