import json
import zipfile
from pathlib import Path

import pytest
from openpyxl import load_workbook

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
    assert set(annotate.read_vote_file(write("votes.txt", content)).votes) == EXPECTED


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
        "SELECT post, annotator, note FROM votes JOIN tasks ON number = task WHERE answer = 'hate'"
    )
    assert query(stocked, cast) == [("p0", "ali", "nota ali"), ("p0", "mei", "nota mei")]


def test_a_real_doccano_export(data):
    votes = annotate.read_vote_file(data / "doccano-export" / "all-rows").votes
    assert {name for _, name, _ in votes} == {"ann1", "ann2", "ann3"}
    assert sum(name == "ann2" for _, name, _ in votes) == 4


def test_sghatecheck_is_read_without_its_summary_columns(data):
    votes = annotate.read_vote_file(data / "votes" / "sghatecheck-ms-wide.csv").votes
    assert len(votes) == 2253 * 3 - 1
    (blank,) = [item for item in {v[0] for v in votes} if sum(v[0] == item for v in votes) < 3]
    measured = annotate.measure_agreement(vote for vote in votes if vote[0] != blank)
    assert round(measured.fleiss_kappa.value, 4) == 0.8524
    assert (measured.items, measured.unanimous, measured.no_majority) == (2252, 2041, 5)


@pytest.mark.parametrize("typed", ["7", "7.0", "'7", "７", " 7 "])
def test_an_id_as_a_spreadsheet_leaves_it(write, typed):
    votes = annotate.read_vote_file(write("v.csv", f"item,annotator,label\n{typed},ali,x\n")).votes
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


OWN_NAMES = "--item-column no_siri --annotator-column pelabel --label-column keputusan"


@pytest.mark.parametrize(
    ("name", "options", "items", "kappa", "taken"),
    [
        ("author-id", "", 24, 0.6643, {"text": ["tweet"]}),
        ("named-beside", "", 24, 0.8268, {"votes": ["hate_1", "hate_2", "hate_3"]}),
        ("named-beside", "--label-column hate --annotator-column annotator_1", 24, 0.8268, {}),
        ("long-own-names", OWN_NAMES, 20, 0.6652, {"label": ["keputusan"]}),
        ("label-none", "", 20, 0.2757, {"item": ["item"]}),
    ],
)
def test_files_in_the_shapes_that_researchers_publish(saring, name, options, items, kappa, taken):
    file = Path(__file__).with_name("cases") / f"votes-{name}.csv"
    measured = saring("annotate", "agreement", "--file", file, *options.split(), "--json").json
    assert (measured["items"], round(measured["fleiss_kappa"]["value"], 4)) == (items, kappa)
    assert taken.items() <= measured["columns"].items()


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("id,text,a1,a2", "{half},teks {n},1,1", "gives id 0 different texts"),
        ("text,annotator_1,annotator_2", "teks {n},ali,mei", "meet nobody"),
        ("item,label_0,label_1", "{n},{odd},{even}", "hardly votes"),
        ("item,lucu,kasih", "{n},{odd},{half_odd}", "annotators or questions"),
        ("item,rater1_q1,rater1_q2,rater2_q1,rater2_q2", "{n},1,0,1,0", "numbers two things"),
        ("item,annotator,label,annotator2,label2", "{n},A,1,B,1", "under several columns"),
        ("item,annotator,label,label", "{n},A,1,1", "could be the label"),
        ("item,a1,a2,a3", "{n},1,1,ya", r"a3 \(ya\) that meet nobody else's"),
        ("item,rater1_hate,rater2_hate,rater1_sex,rater2_sex", "{n},1,1,0,0", "several sets"),
        ("item,coder1,hate1,sure1,coder2,hate2,sure2", "{n},A,1,1,B,1,1", "--label-column"),
    ],
)
def test_a_usual_name_that_the_data_contradicts_stops(write, header, row, message):
    rows = [
        row.format(n=n, half=n // 2, odd=n % 2, half_odd=n // 2 % 2, even=1 - n % 2)
        for n in range(12)
    ]
    with pytest.raises(InputError, match=message):
        annotate.read_vote_file(write("votes.csv", "\n".join([header, *rows])))


def test_what_is_left_out_is_counted_and_named(write, saring):
    cast = "a,ali,x a,mei,x a,mei,y a,mei,x b,ali,NA b,mei,y c,ali,skip c,mei,"
    file = write("votes.csv", "item,annotator,label\n" + cast.replace(" ", "\n"))
    ran = saring("annotate", "agreement", "--file", file, "--json")
    assert ran.json["left_out"] == {
        "with no label": 1,
        "marked NA": 1,
        "differing from that person's first vote on the item": 1,
        "repeating that person's first vote on the item": 1,
        "skipped": 1,
    }
    assert ran.json["lone_votes"] == 1
    assert "marked NA (row 6 by ali)" in ran.err and "(row 4 by mei)" in ran.err
    assert ("b", "ali", "not-abusive") in annotate.read_vote_file(
        file, mapping={"NA": "not-abusive"}
    ).votes


@pytest.mark.parametrize(
    ("others", "is_label"),
    [("0,1", False), ("non-hate,hate", False), ("racial,sexist", True), ("none,racial", True)],
)
def test_none_is_a_label_only_where_one_is_needed(write, caplog, others, is_label):
    file = write("votes.csv", f"item,a1,a2\np,{others}\nq,None,None\n")
    assert (len(annotate.read_vote_file(file).votes) == 4) == is_label
    assert "None" in caplog.text and "--map" in caplog.text


@pytest.mark.parametrize("heading", ["{0}", "{0} {1}"])
def test_a_form_made_from_a_workbook_finds_its_posts_and_keeps_gold_hidden(
    stocked, write, write_csv, query, heading
):
    annotate.import_gold(stocked, write("gold.csv", "id,label\np0,hate\n"))
    annotate.new_round(stocked, "r1", size=5)
    (path,) = annotate.push_round(stocked, "r1").places["ali"]
    asked = [heading.format(*row) for row in list(load_workbook(path)["posts"].values)[1:]]
    answers = [["2026/01/05", name, *["Ya"] * 6] for name in ("ali", "zul")]
    form = write_csv("form.csv", ["Timestamp", "Nama", *asked], answers)
    assert annotate.import_votes(stocked, form, "r1").added == 12
    assert query(stocked, "SELECT count(*) FROM posts") == [(60,)]
    assert query(stocked, "SELECT DISTINCT role FROM tasks WHERE post = 'p0'") == [("gold",)]
    assert annotate.round_state(stocked, "r1").posts == annotate.agreement(stocked).items == 5

    strange = write_csv("other.csv", ["Timestamp", "Nama", "k" + "0" * 14], [["1", "ali", "Ya"]])
    with pytest.raises(InputError, match="names posts that the project lacks"):
        annotate.import_votes(stocked, strange, "r1")


AGREED = "item,a1,a2,a3\n1,1,1,1\n2,0,0,0\n3,1,1,0\n4,0,0,1\n"


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        ("5,1,l,1\n", "'l' (row 6)"),
        ("Jumlah,2,2,2\n", "left out the totals in row 6"),
        ("5,1,yes,1\n6,1,1,yes\n", "'yes' (row 6)"),
        ("5,2,2,1\n6,2,0,0\n", None),
    ],
)
def test_a_stray_label_is_named(write, caplog, rows, named):
    annotate.read_vote_file(write("votes.csv", AGREED + rows))
    assert named in caplog.text if named else not caplog.text


def test_a_spreadsheets_error_is_no_vote(write, caplog):
    votes = annotate.read_vote_file(write("votes.csv", AGREED + "5,#DIV/0!,#REF!,1\n")).votes
    assert [vote for vote in votes if vote[0] == "5"] == [("5", "a3", "1")]
    assert "marked #REF! (row 6 by a2)" in caplog.text
