import json
import zipfile

import pytest

from saring import annotate
from saring.core import InputError

EXPECTED = {
    ("a", "ali", "hate"),
    ("a", "mei", "non-hate"),
    ("b", "ali", "non-hate"),
}


@pytest.mark.parametrize(
    "content",
    [
        "item,annotator,label\na,ali,hate\na,mei,non-hate\nb,ali,non-hate\nb,mei,\n",
        "Undian;;\n\nLABEL;Item;Annotator\n"
        "hate;a;ali\nnon-hate;a;mei\n;;\nNon-Hate ;b;ALI\nNA;b;mei\n",
        "item,ali,mei,majority\na,hate,non-hate,hate\nb,non-hate,,non-hate\n",
        '{"item": "a", "ali": "hate", "mei": "non-hate"}\n{"item": "b", "ali": "non-hate"}\n',
    ],
)
def test_every_layout_gives_the_same_votes(write, content):
    assert set(annotate.read_votes(write("votes.txt", content))) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("item,annotator,label\n", "no rows"),
        ("item,label\np1,hate\n", "no annotator column"),
        ("item,annotator\np1,ali\n", "no label column"),
        ("annotator,label\nali,hate\n", "no item column"),
        ("item,annotator,label\np1,ali,hate\np2,,hate\n", "no annotator in row 3"),
        ("item,annotator,label\np1,ali,hate\np2,ali,maybe\n", r"'maybe' \(row 3\).*--map"),
        ("item,annotator,label\np1,ali,hate\nq,ali,hate\n", r"lacks.*q \(row 3\)"),
        ("item,text,annotator,label\nq,satu,ali,hate\nq,dua,mei,hate\n", "different texts"),
    ],
)
def test_a_bad_file_changes_nothing(stocked, write, content, message):
    before = stocked.database.read_bytes()
    with pytest.raises(InputError, match=message):
        annotate.import_votes(stocked, write("votes.csv", content), "r")
    assert stocked.database.read_bytes() == before


def test_an_id_that_another_text_has_makes_a_new_post(stocked, write, query):
    votes = write("v.csv", "item,text,annotator,label\np1,teks lain,ali,1\np1,,mei,1\n")
    annotate.import_votes(stocked, votes, "r", mapping={"1": "hate"})
    voted = "SELECT DISTINCT text FROM tasks JOIN posts ON id = post"
    assert query(stocked, voted) == [("teks lain",)]


@pytest.mark.parametrize("heading", ["{text}", "{number}. {text}", "Ucapan benci? [{text}]"])
def test_form_responses_find_their_posts(stocked, write_csv, invent, query, heading):
    texts = [*invent(2), "hantaran baharu dari borang"]
    posts = [heading.format(number=n, text=text) for n, text in enumerate(texts, start=1)]
    file = write_csv(
        "responses.csv",
        ["Timestamp", "Email Address", "Nama", "Umur", *posts],
        [
            ["2026/01/05 9:12:44 AM GMT+8", "a@example.com", "Ali", "21", "Ya", "Tidak", "Ya"],
            ["2026/01/05 9:30:02 AM GMT+8", "m@example.com", "Mei Ling", "21", "Ya", "", "Tidak"],
        ],
    )
    imported = annotate.import_votes(stocked, file, "form")
    assert (imported.added, imported.annotators) == (5, ["Ali", "Mei Ling"])
    items = query(stocked, "SELECT id, text FROM items JOIN posts ON id = post ORDER BY seq")
    assert [text for _, text in items] == texts
    assert [post for post, _ in items[:2]] == ["p0", "p1"]


def test_a_doccano_archive(stocked, tmp_path, invent, query):
    (known,) = invent(1)
    members = {"admin": [[], []], "ali": [["hate"], ["non-hate"]], "mei": [["hate"], []]}
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for name, labels in members.items():
            rows = [
                {"id": 7 + n, "text": text, "label": labels[n], "Comments": [f"nota {name}"]}
                for n, text in enumerate([known, "baris\u2028baharu 😋"])
            ]
            lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
            archive.writestr(f"{name}.jsonl", lines)
    assert annotate.import_votes(stocked, tmp_path / "export.zip", "d").added == 3
    cast = (
        "SELECT post, annotator, note FROM votes JOIN tasks ON number = task WHERE label = 'hate'"
    )
    assert query(stocked, cast) == [("p0", "ali", "nota ali"), ("p0", "mei", "nota mei")]


def test_a_real_doccano_export(data):
    votes = annotate.read_votes(data / "doccano-export" / "all-rows")
    assert {name for _, name, _ in votes} == {"ann1", "ann2", "ann3"}
    assert sum(name == "ann2" for _, name, _ in votes) == 4


def test_sghatecheck_is_read_without_its_summary_columns(data):
    votes = annotate.read_votes(data / "votes" / "sghatecheck-ms-wide.csv")
    assert len(votes) == 2253 * 3 - 1
    (blank,) = [item for item in {v[0] for v in votes} if sum(v[0] == item for v in votes) < 3]
    measured = annotate.measure_agreement(vote for vote in votes if vote[0] != blank)
    assert round(measured.fleiss_kappa.value, 4) == 0.8524
    assert (measured.items, measured.unanimous, measured.no_majority) == (2252, 2041, 5)


@pytest.mark.parametrize("typed", ["7", "7.0", "'7", "７", " 7 "])
def test_an_id_as_a_spreadsheet_leaves_it(write, typed):
    votes = annotate.read_votes(write("v.csv", f"item,annotator,label\n{typed},ali,x\n"))
    assert votes == [("7", "ali", "x")]


def test_a_wrong_map_is_mended_by_discarding_the_round(stocked, write, query):
    file = write("votes.csv", "item,ali,mei\np1,1,1\np2,0,0\n")
    right = {"1": "hate", "0": "non-hate"}
    annotate.import_votes(stocked, file, "wrong", mapping={"1": "hate", "0": "hate"})
    annotate.close_round(stocked, "wrong")
    with pytest.raises(InputError, match="annotate discard wrong"):
        annotate.import_votes(stocked, file, "wrong", mapping=right)
    annotate.discard_round(stocked, "wrong")
    assert (annotate.final_labels(stocked), annotate.overview(stocked).unlabelled) == ({}, 60)
    annotate.import_votes(stocked, file, "right", mapping=right)
    assert annotate.agreement(stocked).fleiss_kappa.value == 1
    assert query(stocked, "SELECT count(*) FROM votes") == [(8,)]
