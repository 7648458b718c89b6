import json
from collections import Counter
from functools import partial

import pytest

from saring import corpus
from saring.core import open_project
from saring.core.tables import read_table

HEADER = ["item", "annotator", "text", "label", "target"]
ROWS = [
    ["1", "a", "satu dua", "hate", "race; religion"],
    ["1", "b", "satu dua", "hate", "Religion;race"],
    ["2", "a", "tiga", "hate", ""],
    ["2", "b", "tiga", "hate", "none"],
    ["3", "a", "empat", "non-hate", ""],
    ["3", "b", "empat", "hate", "NA"],
]


def test_the_order_of_options_is_no_disagreement(saring, write_csv):
    measure = partial(saring, "annotate", "agreement", "--file", write_csv("v.csv", HEADER, ROWS))
    assert "--kind multi" in measure("--question", "target").error
    done = measure("--question", "target", "--kind", "multi", "--when", "label=hate", "--json")
    assert (done.json["items"], done.json["krippendorff_alpha"]["value"]) == (2, 1)
    assert done.json["left_out"] == {"whose label is not hate": 1, "marked NA": 1}
    assert "1 empty cells under target are taken for 'none of these'" in done.err


def test_a_file_can_be_a_scale(saring, write_csv):
    votes = write_csv(
        "v.csv", ["item", "a1", "a2"], [[1, "low", "Mid"], [2, "mid", "mid"], [3, "high", "high"]]
    )
    measure = partial(saring, "annotate", "agreement", "--file", votes, "--json", "--order")
    assert measure("low,mid,high").json["ordinal_alpha"]["value"] == pytest.approx(0.7778, abs=1e-4)
    assert "lacks high" in measure("low,mid").error


def test_an_unreadable_answer_refuses_the_whole_file(project, saring, write_csv):
    run = partial(saring, "-C", project.root, "annotate")
    run("question", "add", "target", "--kind", "multi", "--options", "race,gender")
    refused = run("import", write_csv("v.csv", HEADER, ROWS), "--round", "r")
    assert "row 2 ('religion' is none of race, gender, none)" in refused.error
    assert not saring("-C", project.root, "status", "--json").json["rounds"]


def test_a_question_can_be_imported_after_the_label(project, saring, write_csv):
    run, votes = partial(saring, "-C", project.root, "annotate"), write_csv("v.csv", HEADER, ROWS)
    run("import", votes, "--round", "r")
    run("close", "r")
    options = ["--kind", "multi", "--options", "race,religion", "--when", "label=hate"]
    run("question", "add", "target", *options)
    done = run("import", votes, "--round", "later", "--question", "target", "--json").json
    assert (done["posts"], done["added"]) == (2, 4)
    assert run("import", votes, "--round", "r", "--json").json["added"] == 4
    assert run("close", "r", "--json").json["answers"] == {"target": 2}


@pytest.fixture
def run(project, saring):
    """`saring annotate` in a project that asks a target and words of hate."""
    run = partial(saring, "-C", project.root, "annotate")
    options = ["--kind", "multi", "--options", "race,religion", "--when", "label=hate"]
    run("question", "add", "target", *options)
    run("question", "add", "words", "--kind", "spans", "--when", "label=hate")
    return run


@pytest.mark.parametrize("hate", ["hate", "Benci"])
def test_who_was_not_asked_casts_no_vote_for_none(run, write_csv, hate):
    given = {"a": hate, "b": hate, "c": "non-hate"}
    rows = [
        [item, name, f"teks {item}", label, target * (label == hate)]
        for item, target in enumerate(["race", "religion"])
        for name, label in given.items()
    ]
    run("import", write_csv("l.csv", HEADER[:4], [row[:4] for row in rows]), "--round", "r")
    run("close", "r")
    later = partial(run, "import", "--question", "target", "--json", "--round")
    done = later("t", write_csv("v.csv", HEADER, rows)).json
    assert (done["added"], done["left_out"]) == (4, {"whose label is not hate": 2})
    measured = run("agreement", "t", "--question", "target", "--json").json
    assert measured["krippendorff_alpha"]["value"] == 1
    # A file that does not show the label is of people who were all asked.
    alone = write_csv("w.csv", [*HEADER[:3], "target"], [row[:3] + row[4:] for row in rows])
    assert later("u", alone).json["added"] == 6


def test_a_dash_is_no_answer_to_any_question(run, saring, write_csv):
    rows = [
        [1, name, "satu dua", "hate", *cells]
        for name, cells in (("a", "--"), ("b", ["race", "dua"]))
    ]
    votes = write_csv("v.csv", [*HEADER, "words"], rows)
    done = run("import", votes, "--round", "r", "--json")
    assert done.json["added"] == 4
    assert "1 cells under target, such as NA or -, are taken for no answer (row 2)" in done.err
    rows.append([1, "c", "satu dua", "hate", "race", "dua"])
    measure = ["annotate", "agreement", "--file", write_csv("w.csv", [*HEADER, "words"], rows)]
    for question, kind in (("target", "multi"), ("words", "spans")):
        agreement = saring(*measure, "--question", question, "--kind", kind, "--json").json
        assert (agreement["votes"], agreement["left_out"]) == (2, {"marked -": 1})


def test_offsets_need_their_text_where_masking_moves_them(project, run, saring, write_csv, query):
    posts = [["p1", "@orang_ramai kau bodoh sangat"], ["p2", "dia bodoh"]]
    saring("-C", project.root, "collect", "import", write_csv("p.csv", ["id", "text"], posts))

    def imported(*rows, more=()):
        file = write_csv("v.csv", ["item", "annotator", "label", "words", *more], rows)
        return run("import", file, "--round", "r")

    refused = imported(["p1", "a", "hate", "[[17,22]]"]).error
    assert "row 2 (its offsets could count" in refused and "add a text column" in refused
    imported(["p1", "a", "hate", "[[17,22]]", posts[0][1]], more=["text"])
    imported(["p1", "b", "hate", "bodoh"], ["p2", "b", "hate", "[[4,9]]"])
    stored = query(project, "SELECT answer FROM votes WHERE question = 'words' ORDER BY id")
    assert stored == [("[[17,22]]",), ("[[17,22]]",), ("[[4,9]]",)]


def loaded(project, tmp_path):
    import datasets

    corpus.make_release(open_project(project), "1.0.0", as_given=True)  # Or copies would be merged.
    splits = datasets.load_dataset(str(project / "releases/1.0.0"), cache_dir=str(tmp_path / "c"))
    return [row for split in splits.values() for row in split]


@pytest.mark.slow
def test_hatexplain_has_its_reference_values(data, saring, tmp_path):
    file, project = data / "votes/hatexplain-long.csv", tmp_path / "p"
    rows = [row.cells for row in read_table(file).rows]
    groups = {name.strip() for row in rows for name in row["target"].split(";") if name}
    saring("init", project, "--labels", ",".join({row["label"]: 0 for row in rows}))
    run = partial(saring, "-C", project, "annotate")
    run("question", "add", "target", "--kind", "multi", "--options", ",".join(sorted(groups)))
    assert run("import", file, "--round", "r", "--json").json["added"] == 2 * 3 * 1922
    assert run("agreement", "--json").json["fleiss_kappa"]["value"] == pytest.approx(
        0.5044, abs=5e-5
    )
    for source in ([], ["--file", file, "--kind", "multi"]):
        agreement = run("agreement", "--question", "target", *source, "--json").json
        kappas = [
            agreement["options"][option]["fleiss_kappa"]["value"]
            for option in ("African", "Islam", "Women")
        ]
        assert agreement["krippendorff_alpha"]["value"] == pytest.approx(0.5291, abs=5e-5)
        assert kappas == pytest.approx([0.7220, 0.6801, 0.3598], abs=5e-5)
    assert run("close", "r", "--json").json["answers"] == {"target": 1922}
    counts = Counter(name for row in loaded(project, tmp_path) for name in row["target"])
    assert [counts[name] for name in ("African", "Islam", "Women")] == [310, 204, 151]


@pytest.mark.slow
def test_toxic_spans_has_its_reference_values(data, saring, tmp_path):
    file, project = data / "votes/toxic-spans-long.jsonl", tmp_path / "p"
    rows = [json.loads(line) for line in file.read_bytes().splitlines()]
    saring("init", project, "--labels", ",".join(sorted({row["label"] for row in rows})))
    run = partial(saring, "-C", project, "annotate")
    run("question", "add", "spans", "--kind", "spans")
    assert run("import", file, "--round", "r").status == run("close", "r").status == 0
    ours, theirs = (
        run("agreement", "--question", "spans", *source, "--json").json["fleiss_kappa"]["value"]
        for source in ([], ["--file", file, "--kind", "spans"])
    )
    assert ours == pytest.approx(theirs)
    marked = [row["spans"] for row in loaded(project, tmp_path) if row["spans"]]
    assert (len(marked), sum(b - a for spans in marked for a, b in spans)) == (697, 6531)
