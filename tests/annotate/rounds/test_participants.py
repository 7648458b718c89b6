from datetime import date

import openpyxl
import pytest

from saring import annotate, workflow
from saring.core import InputError

HEADER = ["annotator", "consent", "date", "state"]


@pytest.fixture
def project(project):
    return project.with_setting("annotation.annotators", ["ali", "mei", "siva"])


def states(project):
    return {
        person.name: (person.consent, person.version, person.date, person.background)
        for person in annotate.list_consent(project)
    }


def test_a_workbook_in_malay_gives_consent_and_background(project, saring, tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Borang persetujuan"],
        ["Nama", "Setuju", "Tarikh", "Umur", "Bahasa ibunda", "State"],
        ["ALI ", "Ya", date(2025, 3, 2), "25–34", "bahasa melayu", "Pulau Pinang"],
        ["mei", "tidak", "14/03/2025", None, "Chinese", "-"],
        ["siva"],
    ):
        book.active.append(row)
    book.save(file := tmp_path / "borang.xlsx")
    ran = saring("-C", project.root, "annotate", "consent", "import", file, "--json")
    assert ran.json == {"consented": 1, "declined": 1, "known": 0, "background": 1}
    assert "annotate exclude mei" in ran.err
    assert states(project) == {
        "ali": ("yes", 1, "2025-03-02", 3),
        "mei": ("no", None, "2025-03-14", 0),
        "siva": ("none", None, None, 0),
    }
    listed = saring("-C", project.root, "annotate", "consent", "list").out
    assert "2025-03-02" in listed and "Penang" not in listed
    with project.read() as db:
        counts = annotate.consent_counts(db, annotate.pseudonyms(db).values())
    assert (counts.people, counts.consented, counts.declined, counts.by_version) == (
        3,
        1,
        1,
        {1: 1},
    )


def test_an_old_row_does_not_agree_to_a_new_text(project, write_csv):
    old = write_csv("old.csv", HEADER, [("ali", "yes", "2025-03-02", "")])
    annotate.import_consent(project, old)
    first = annotate.consent_text(project).text
    project.consent.write_bytes(first.replace("\n", " \r\n").encode("utf-8-sig"))
    assert states(project)["ali"][0] == "yes"
    annotate.save_consent(project, "You are paid RM 20 an hour.")
    assert annotate.import_consent(project, old).known == 1
    assert states(project)["ali"][:2] == ("earlier", 1)
    assert annotate.consent_text(project, 1).text == first

    row = ("mei", "yes", "2025-03-02", "")
    with pytest.raises(InputError, match="add a column named version"):
        annotate.import_consent(project, write_csv("late.csv", HEADER, [row]))
    annotate.import_consent(project, write_csv("late.csv", [*HEADER, "version"], [(*row, 2)]))
    assert states(project)["mei"][:2] == ("yes", 2)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("mie", "yes", "2025-03-02", ""), "is no annotator here"),
        (("mei", "maybe", "2025-03-02", ""), "write yes or no"),
        (("mei", "yes", "", ""), "has no date"),
        (("mei", "yes", "01/03/2025", ""), "--day-first"),
        (("mei", "yes", "2095-03-01", ""), "has not come yet"),
        (("mei", "yes", "2025-03-02", "Kedha"), "did you mean 'Kedah'"),
    ],
)
def test_one_mistake_refuses_the_table(project, write_csv, row, message):
    file = write_csv("consent.csv", HEADER, [("ali", "yes", "2025-03-01", "Kedah"), row])
    with pytest.raises(InputError, match=message) as refused:
        annotate.import_consent(project, file)
    assert "row 3 of consent.csv" in str(refused.value)
    assert {state[0] for state in states(project).values()} == {"none"}


def test_withdrawn_background_stays_gone(project, write_csv, tmp_path):
    rows = [("ali", "yes", "2025-03-02", "Terengganu"), ("mei", "yes", "2025-03-02", "Perak")]
    annotate.import_consent(project, file := write_csv("consent.csv", HEADER, rows))
    workflow.backup(project, tmp_path / "backup.zip")
    assert annotate.withdraw_background(project, "Ali") == 1
    annotate.import_consent(project, file)
    for copy in (project, workflow.restore(tmp_path / "backup.zip", tmp_path / "restored")):
        assert [state[3] for state in states(copy).values()] == [0, 1, 0]
        assert b"Terengganu" not in copy.database.read_bytes()
        assert states(copy)["ali"][0] == "yes"
