import csv
import shutil
import zipfile

import docx
import pytest
from recount import fill

from saring import annotate, collect, corpus, workflow
from saring.core import init_project, open_project
from saring.core.reports import write_plots
from saring.core.statement import write_statement
from saring.core.tables import write_table
from saring.corpus.releases import plots
from saring.corpus.releases.tables import _marked_words
from saring.guidelines import STATEMENT

TEAM = ["Zulaikha", "Ganesan", "Xiuying", "Faridah", "Kumaran", "Weiming"]
PURPOSE = "To *study* <b>hate</b>\n- one\n1. two\n==="


def right(text):
    return "hate" if "bodoh" in text else "non-hate"


@pytest.fixture(scope="module")
def drawn():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plots, "write_plots", write_plots)
        yield


@pytest.fixture(scope="module")
def made(tmp_path_factory, invent, drawn):
    """A pilot, gold, and a main round under the next guideline. Weiming always says non-hate."""
    folder, texts = tmp_path_factory.mktemp("campaign"), invent(100)
    project = init_project(folder / "project").with_settings(
        {"annotation.gold_share": 0.2, "keywords": []}
    )
    posts = [
        {"id": f"p{n}", "text": text, "author": f"penulis{n % 4}", "platform": "reddit"}
        for n, text in enumerate(texts)
    ]
    write_table(folder / "posts.csv", [*posts[0]], posts)
    collect.import_posts(project, folder / "posts.csv")
    collect.filter_posts(project)

    def run(name):
        for who, (workbook, *_) in annotate.push_round(project, name).places.items():
            fill(workbook, (lambda _: "non-hate") if who == "Weiming" else right)
        annotate.pull_round(project, name)
        annotate.close_round(project, name)

    annotate.new_round(project, "trial", size=10, annotators=TEAM[3:], pilot=True)
    run("trial")
    annotate.new_gold_round(project, "gold", ["Aminah", "Boon"], size=15)
    run("gold")
    annotate.save_guideline(project, annotate.read_guideline(project).text + "\nMore.\n")
    annotate.new_round(project, "round-1", size=60, annotators=TEAM)
    run("round-1")
    forms = [
        {"annotator": name, "consent": "yes", "date": f"2025-03-0{n + 1}"}
        | {"first_language": "Malay" if n % 2 else "Tamil"}
        for n, name in enumerate(TEAM)
    ]
    write_table(folder / "forms.csv", [*forms[0]], forms)
    annotate.import_consent(project, folder / "forms.csv")
    write_statement(project.statement, {"Purpose": PURPOSE, "Limitations": f"See {texts[7]}."})
    corpus.make_release(project, "1.0.0")
    return project


def table(project, name, version="1.0.0"):
    file = project.releases / version / "tables" / f"{name}.csv"
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return [[cell.removeprefix("'") for cell in row] for row in csv.reader(lines)][1:]


def card(project, version="1.0.0"):
    return (project.releases / version / "README.md").read_text(encoding="utf-8")


def test_the_tables_have_the_figures_of_the_reports(made):
    def kappa(name=None):
        return str(annotate.agreement(made, name).fleiss_kappa)

    assert table(made, "rounds") == [
        ["trial", "pilot", "1", "3", "10", kappa("trial")],
        ["gold", "gold", "1", "2", "15", kappa("gold")],
        ["round-1", "main", "2", "6", "60", kappa("round-1")],
    ]
    assert table(made, "agreement")[0][1] == kappa() == kappa("round-1") != kappa("trial")
    assert table(made, "experts")[0][1] == kappa("gold")
    with made.read() as db:
        people, names = annotate.work_by_round(made, db)["round-1"], annotate.pseudonyms(db)
    on_gold = {names[p.name]: [str(p.gold.of), str(p.gold.count)] for p in people}
    assert {name: counts for name, *counts, _ in table(made, "hidden-gold")} == on_gold
    assert [p.name for p in people if p.gold.count < p.gold.of] == ["Weiming"]


def test_the_card_tells_of_the_pilot_the_team_and_the_speakers(made):
    for phrase in (
        "trial, with 30 votes on 10 posts",
        "6 annotators gave 180 votes in 1 main round of 60 posts",
        "labelled in workbooks",
        "2 experts labelled 15 posts independently",
        "Consent is on record for 6 of the 6 annotators",
        "from 2025-03-01 to 2025-03-06",
        ": Tamil | 3 |",
        "by 4 accounts",
        "under 10 characters",
        "15 gold labels were given by experts",
        "> By platform, they are 75 from Reddit.",
        "The stated language is Malay (ms).",
    ):
        assert phrase in card(made)
    assert not any(name in card(made) for name in (*TEAM, "Aminah", "penulis0", "had met"))


def test_the_card_owns_up_to_gold_from_a_pilot_that_its_annotators_meet_again(project, invent):
    path = project.root.with_name("posts.csv")
    write_table(path, ["text"], [{"text": text} for text in invent(50)])
    collect.import_posts(project, path)
    collect.filter_posts(project)
    for name, size in (("trial", 5), ("main", 40)):
        annotate.new_round(project, name, size=size, annotators=TEAM[:3], pilot=name == "trial")
        for workbook, *_ in annotate.push_round(project, name).places.values():
            fill(workbook, right)
        annotate.close_round(project, name)
        annotate.adopt_gold(project, "trial")
        annotate.save_guideline(project, annotate.read_guideline(project).text + "\nMore.\n")
    folder = corpus.make_release(project, "1.0.0").folder
    for phrase in (
        "40 were drawn at random, 5 were taken from a pilot",
        "6 of the annotators' 6 first answers were right, though in 6 the annotator had met",
        "In 6 of them the annotator had met the post before",
        "Votes were given under version 2 ",
        "[Version 1](guidelines/version-1.md)",
    ):
        assert phrase in card(project)
    assert "More." not in (folder / "guidelines" / "version-1.md").read_text(encoding="utf-8")


def test_answers_stay_text_and_no_question_reaches_the_card(made):
    from markdown_it import MarkdownIt

    page = MarkdownIt().render(card(made))
    typed = "To *study* &lt;b&gt;hate&lt;/b&gt;</p>\n<p>- one</p>\n<p>1. two</p>\n<p>===</p>"
    assert f"<strong>Purpose.</strong> {typed}" in page
    assert not any(question in card(made) for question in STATEMENT.values())
    assert "Funding" not in page and "Intended use" not in page


def test_word_latex_and_csv_have_the_same_tables(made):
    folder = made.releases / "1.0.0"
    in_word = [
        [[cell.text for cell in row.cells] for row in grid.rows][1:]
        for grid in docx.Document(folder / "tables.docx").tables
    ]
    names = [file.stem for file in folder.glob("tables/*.csv")]
    assert sorted(in_word) == sorted(table(made, name) for name in names)
    latex = (folder / "tables.tex").read_text(encoding="utf-8")
    assert all(f"{{tab:{name}}}" in latex for name in names)


def test_a_package_has_the_same_bytes_of_word_and_vector_files(made, tmp_path):
    # Written seconds apart, so any time or random id in them would show.
    folder = made.releases / "1.0.0"
    with zipfile.ZipFile(corpus.package_release(made, "1.0.0", tmp_path / "p.zip").output) as held:
        for name in ("tables.docx", "plots/kappa-by-round.pdf", "plots/labels-by-split.svg"):
            assert held.read(name) == (folder / name).read_bytes()
        assert b"/Type3" not in held.read("plots/kappa-by-round.pdf")
        assert b"after the release" not in held.read("README.md")
    with zipfile.ZipFile(folder / "tables.docx") as document:
        assert {part.date_time[0] for part in document.infolist()} == {1980}


def test_a_patch_counts_again_and_quotes_no_erased_post(made, tmp_path, invent):
    project = open_project(shutil.copytree(made.root, tmp_path / "copy"))
    voted = annotate.current_votes(project)[0][0]
    assert invent(100)[7] in card(project)
    workflow.forget(project, workflow.plan_forgetting(project, ["p7", voted]))
    kappa = annotate.agreement(project)
    assert table(project, "rounds", "1.0.1")[-1][4:] == [str(kappa.items), str(kappa.fleiss_kappa)]
    assert kappa.items < 60 and invent(100)[7] not in card(project, "1.0.1")


def test_a_word_of_withheld_posts_is_named_only_in_private_and_if_three_have_it():
    texts = ["Babi satu", "babi dua", "kau BABI", "@USER celaka"]
    rows = [{"id": text, "group": text, "text": text, "q": [[0, len(text)]]} for text in texts]

    def words(*shareable, **options):
        return [
            row[:2] for t in _marked_words("q", rows, {*shareable}, **options) for row in t.grid[1:]
        ]

    assert words(is_public=False) == [["babi", "3"]]
    assert words(is_public=True) == []
    assert words(texts[3], is_public=True) == [["celaka", "1"]]
