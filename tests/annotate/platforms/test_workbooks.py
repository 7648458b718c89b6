import csv
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest
from openpyxl.comments import Comment

from saring import annotate, collect
from saring.core import InputError
from saring.guidelines import guideline_for


def rows_of(path):
    return list(openpyxl.load_workbook(path)["posts"].iter_rows(values_only=True))


def save_csv(path, rows, encoding="utf-8", delimiter=","):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def through_libreoffice(path, ending, folder):
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", ending, "--outdir", folder]
    subprocess.run([*convert, path], check=True, capture_output=True)
    return folder / f"{Path(path).stem}.{ending}"


def test_a_workbook_has_the_guideline_a_drop_down_and_notes(pushed):
    book = openpyxl.load_workbook(pushed["ali"])
    assert rows_of(pushed["ali"])[0] == ("key", "text", "label", "note")
    assert [str(rule.sqref) for rule in book["posts"].data_validations.dataValidation] == ["C2:C13"]
    assert [cell.value for cell in book["labels"]["A"]] == ["non-hate", "hate", "skip"]
    guideline = [cell.value for cell in book["guideline"]["A"]]
    assert {"Kes sukar", "Hard cases"} <= set(guideline)


def test_posts_stay_text_and_are_masked(project, write_csv):
    texts = ["=SUM(A1) aku tak nak bayar", "+ sikit lagi boleh tak", "@ali_99 call 012-3456789 lah"]
    posts = write_csv("posts.csv", ["id", "text"], enumerate(texts))
    collect.import_posts(project, [posts])
    annotate.new_round(project, "r", annotators=["a", "b", "c"], posts=posts)
    (path,) = annotate.push_round(project, "r").places["a"]
    cells = openpyxl.load_workbook(path)["posts"]["B"][1:]
    assert {cell.data_type for cell in cells} == {"s"}
    assert {cell.value for cell in cells} == {*texts[:2], "@USER call [PHONE] lah"}


def test_pushing_and_pulling_twice_adds_nothing(stocked, pushed, fill, truth):
    filled = Path(fill(pushed["ali"], truth)).read_bytes()
    assert annotate.push_round(stocked, "r1").added == 0
    assert Path(pushed["ali"]).read_bytes() == filled
    first, second = annotate.pull_round(stocked, "r1"), annotate.pull_round(stocked, "r1")
    assert (first.added, first.waiting) == (12, {"mei": 12, "siva": 12})
    assert (second.added, second.known) == (0, 12)


def test_a_lost_workbook_is_written_again_with_its_answers(stocked, pushed, fill):
    fill(pushed["ali"], lambda text: "hate" if "bodoh" in text else None)
    annotate.pull_round(stocked, "r1")
    before = rows_of(pushed["ali"])
    Path(pushed["ali"]).unlink()
    annotate.push_round(stocked, "r1")
    assert rows_of(pushed["ali"]) == before


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("Ya", "hate"), ("YES", "hate"), (" hate ", "hate"), ("Tidak", "non-hate"),
     ("Non Hate", "non-hate"), ("bukan benci", "non-hate"), ("not hate.", "non-hate")],
)  # fmt: skip
def test_labels_as_people_type_them(stocked, pushed, fill, query, typed, meant):
    fill(pushed["ali"], lambda _: typed)
    annotate.pull_round(stocked, "r1")
    assert query(stocked, "SELECT answer, count(*) FROM votes GROUP BY answer") == [(meant, 12)]


@pytest.mark.parametrize(("encoding", "delimiter"), [("cp1252", ";"), ("utf-16", "\t")])
def test_sorted_and_saved_as_csv(
    stocked, pushed, fill, truth, tmp_path, query, encoding, delimiter
):
    header, *rows = rows_of(fill(pushed["mei"], truth))
    file = save_csv(tmp_path / "siap.csv", [header, *sorted(rows)], encoding, delimiter)
    assert annotate.pull_round(stocked, "r1", [file]).added == 12
    cast = "SELECT annotator, text, answer FROM votes JOIN tasks ON number = task JOIN posts ON posts.id = post"  # noqa: E501
    assert all((name, label) == ("mei", truth(text)) for name, text, label in query(stocked, cast))


def test_bad_cells_are_named_by_row_and_the_rest_are_kept(stocked, pushed, fill, truth, tmp_path):
    rows = [list(row) for row in rows_of(fill(pushed["ali"], truth))]
    rows[2][2] = "mungkin"
    rows[5][1], rows[6][1] = rows[6][1], rows[5][1]
    rows[9][0] = "k123"
    pulled = annotate.pull_round(stocked, "r1", [save_csv(tmp_path / "ali.csv", rows)])
    assert pulled.added == 8
    assert [problem.split(":")[0] for problem in pulled.problems] == [
        f"ali.csv, row {number}" for number in (3, 6, 7, 10)
    ]
    assert "'mungkin'" in pulled.problems[0]


def test_another_persons_workbook_is_refused_by_name(stocked, pushed, fill, truth, saring):
    fill(pushed["mei"], truth)
    shutil.copy(pushed["mei"], pushed["ali"])
    ran = saring("-C", stocked.root, "annotate", "pull", "r1")
    assert ran.status == 1
    assert "r1-ali.xlsx holds the posts that were given to mei, not to ali" in ran.err
    assert "12 new answers" in ran.out
    with pytest.raises(InputError, match="given to mei, not to siva"):
        annotate.pull_round(stocked, "r1", [pushed["mei"]], annotator="siva")


def test_another_rounds_workbook_is_refused_by_name(stocked, pushed, fill, truth):
    annotate.new_round(stocked, "r2", size=3)
    annotate.push_round(stocked, "r2")
    with pytest.raises(InputError, match=r"r1-ali\.xlsx is ali's workbook of round r1, not of r2"):
        annotate.pull_round(stocked, "r2", [fill(pushed["ali"], truth)])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not on PATH")
@pytest.mark.parametrize("ending", ["xlsx", "ods", "xls", "csv"])
def test_through_libreoffice(stocked, pushed, fill, truth, tmp_path, ending):
    saved = through_libreoffice(fill(pushed["ali"], truth), ending, tmp_path)
    pulled = annotate.pull_round(stocked, "r1", [saved])
    assert (pulled.added, pulled.problems) == (12, [])


def test_answers_in_the_wrong_column_are_named(stocked, pushed, fill):
    fill(pushed["ali"], lambda _: (None, "hate"))
    problems = annotate.pull_round(stocked, "r1").problems
    assert len(problems) == 12 and "not in the label column" in problems[0]


def scribble(path):
    """Answer row 2 with a comment, row 3 with a column of one's own, and only note row 4."""
    book = openpyxl.load_workbook(path)
    sheet = book["posts"]
    sheet["C2"], sheet["C3"], sheet["D4"] = "hate", "hate", "tak faham"
    sheet["B2"].comment = Comment("sindiran kot", "ali")
    sheet["E1"], sheet["E3"] = "yakin", "rendah"
    book.save(path)
    return path


SCRIBBLED = [("hate", "sindiran kot"), ("hate", "yakin: rendah"), ("", "tak faham")]


def test_whatever_is_written_on_a_row_is_kept_as_its_note(stocked, pushed, query, saring):
    scribble(pushed["ali"])
    ran = saring("-C", stocked.root, "annotate", "pull", "r1")
    assert "r1-ali.xlsx: row 4, 5, 6" in ran.out
    again = annotate.pull_round(stocked, "r1")
    assert (again.waiting["ali"], again.notes) == (10, 0)
    assert query(stocked, "SELECT answer, note FROM votes") == SCRIBBLED
    book = openpyxl.load_workbook(pushed["ali"])
    book["posts"]["C4"] = "hate"
    book.save(pushed["ali"])
    assert annotate.pull_round(stocked, "r1").added == 1
    assert {*annotate.current_votes(stocked)} == {*annotate.read_vote_file(exported(stocked)).votes}


def exported(project):
    annotate.export_votes(project, project.root / "votes.csv")
    return project.root / "votes.csv"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not on PATH")
@pytest.mark.parametrize("ending", ["xlsx", "ods"])
def test_comments_through_libreoffice(stocked, pushed, tmp_path, query, ending):
    saved = through_libreoffice(scribble(pushed["ali"]), ending, tmp_path)
    assert annotate.pull_round(stocked, "r1", [saved]).problems == []
    assert query(stocked, "SELECT answer, note FROM votes") == SCRIBBLED


def test_a_guideline_with_placeholders_is_warned_of(stocked, caplog):
    stocked.guideline.write_text(guideline_for(["a", "b"]), encoding="utf-8")
    annotate.new_round(stocked, "r1", size=3)
    annotate.push_round(stocked, "r1")
    assert "define this label" in caplog.text
