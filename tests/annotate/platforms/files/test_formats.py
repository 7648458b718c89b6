"""The files that tools write, in the shapes that their exporters' sources and manuals give."""

import csv
import io
import json
import shlex
import zipfile
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from saring import annotate
from saring.core import InputError
from saring.core.questions import Question

CASES = Path(__file__).with_name("cases")
SAID = ["xxx", "yyy", "xxy", "yyy", "xyy", "xxx"]  # Fleiss' kappa is 0.5556.
VOTES = [
    (item, f"teks {item}", name, label)
    for item, labels in enumerate(SAID)
    for name, label in zip(("ali", "mei", "zul"), labels, strict=True)
]


def table(rows, delimiter=","):
    out = io.StringIO()
    writer = csv.DictWriter(out, [*{key: 0 for row in rows for key in row}], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def kappa(file, **options):
    return round(annotate.read_vote_file(file, **options).measure().fleiss_kappa.value, 4)


@pytest.fixture
def agreement(saring):
    return partial(saring, "annotate", "agreement", "--json", "--file")


@pytest.mark.parametrize(
    ("name", "left_out"),
    [
        ("prodigy.jsonl", {"that were rejected": 1}),
        ("mturk.csv", {}),
        ("mturk-semicolons.csv", {}),
        ("label-studio.json", {}),
        ("named-twice.csv", {}),
        ("worker-id.csv", {}),
        ("name-nfd.csv", {}),
    ],
)
def test_published_shapes_need_no_options(agreement, name, left_out):
    measured = agreement(CASES / f"votes-{name}").json
    assert (measured["votes"], round(measured["fleiss_kappa"]["value"], 4)) == (18, 0.5556)
    assert measured["left_out"] == left_out


def test_names_are_people(agreement):
    assert len(agreement(CASES / "votes-name-nfd.csv").json["annotators"]) == 3
    assert (
        "row 5, 7 has one annotator's name twice" in agreement(CASES / "votes-named-twice.csv").err
    )


def test_a_stop_lists_the_columns_and_its_command_works(agreement, saring):
    stopped = agreement(CASES / "votes-two-rounds.csv")
    assert stopped.status == 1 and "  label2: Hateful, Not hateful" in stopped.err
    first, _ = [shlex.split(line) for line in stopped.err.splitlines() if "  saring " in line]
    assert first[-6:] == [
        *["--item-column", "row", "--annotator-column", "annotator", "--label-column", "label1"]
    ]
    assert round(saring(*first[1:]).json["fleiss_kappa"]["value"], 4) == 0.5556


def test_two_questions_are_not_two_people(agreement):
    measure = partial(agreement, CASES / "votes-long-two-questions.csv")
    assert measure().status == measure("--item-column", "tweet.id").status == 1
    named = "--item-column tweet.id --annotator-column id --label-column hate.speech"
    assert round(measure(*named.split()).json["fleiss_kappa"]["value"], 4) == 0.5556


@pytest.mark.parametrize("both", ["{}#{}", "{}|{}", "{}, {}", '["{}", "{}"]', "['{}', '{}']"])
def test_tools_join_options_in_their_own_ways(agreement, write, both):
    cells = [both.format("race", "religion"), both.format("religion", "race"), "race", "race"]
    rows = [{"item": n // 2, "annotator": n % 2, "target": cell} for n, cell in enumerate(cells)]
    measure = partial(agreement, write("v.csv", table(rows)), "--question", "target")
    measured = measure("--kind", "multi").json
    assert measured["krippendorff_alpha"]["value"] == 1
    assert [*measured["options"]] == ["race", "religion"]


def label_studio_tasks(annotations="annotations"):
    def annotation(name, label, **more):
        result = [
            {"from_name": "why", "type": "textarea", "value": {"text": ["kasar"]}},
            {"from_name": "sentiment", "type": "choices", "value": {"choices": [label]}},
            {"from_name": "label", "type": "labels", "value": {"start": 0, "end": 4}},
            {"from_id": "a", "to_id": "b", "type": "relation"},
        ]
        return {"completed_by": name, "result": result, **more}

    tasks = [{"id": n, annotations: [], "data": {"review": f"teks {n}"}} for n in range(7)]
    for item, _, name, label in VOTES:
        who = {"id": len(name), "email": name} if annotations == "annotations" else name
        tasks[item][annotations].append(annotation(who, label))
    tasks[0][annotations].append(annotation(who, "y", was_cancelled=True))
    return json.dumps(tasks)


def flat_label_studio(item, text, name, label):
    bookkeeping = {"annotation_id": hash((item, name)), "lead_time": len(name) + item}
    return {"id": item, "text": text, "source": item, "annotator": name, "v": label} | bookkeeping


def prodigy_binary(item, text, name, label):
    answer = "accept" if label == "x" else "reject"
    return {
        "text": text,
        "_input_hash": item,
        "label": "HATE",
        "answer": answer,
        "_session_id": name,
    }


def mturk(answer):
    def row(item, text, name, label, status="Approved"):
        work = {"HITId": item, "WorkerId": name, "AssignmentStatus": status, "Input.tweet": text}
        return work | answer(label) | {"Answer.comments": name}

    return table([*(row(*vote) for vote in VOTES), row(0, "teks 0", "bot", "y", "Rejected")])


def potato(item, text, name, label):
    return {"user": name, "instance_id": item, "displayed_text": text, f"benci:::{label}": "1"}


def potato_lines(item, text, name, label):
    labels = {"benci": {label: "1"}, "why": {"text_box": name}}
    return {"user_id": name, "id": item, "displayed_text": text, "label_annotations": labels}


def each(shape):
    return [shape(*vote) for vote in VOTES]


CONSENT = {"user": "ali", "instance_id": "consent.html", "agree:::Yes": "true"}
FILES = {
    "Label Studio's JSON": (label_studio_tasks(), {"that were cancelled": 1}),
    "Label Studio before 1.0": (label_studio_tasks("completions"), {"that were cancelled": 1}),
    "Label Studio's CSV": (table([*each(flat_label_studio), {"id": 9, "text": "baru"}]), {}),
    "Label Studio's JSON-MIN": (json.dumps(each(flat_label_studio)), {}),
    "Prodigy's binary": (lines(each(prodigy_binary)), {}),
    "MTurk's form": (mturk(lambda label: {"Answer.Q1": label}), {"that were rejected": 1}),
    "MTurk's radio buttons": (
        mturk(lambda label: {f"Answer.q.{name}": str(name == label).lower() for name in "xy"}),
        {"that were rejected": 1},
    ),
    "MTurk's in capitals": (
        mturk(lambda label: {"Answer.q": label}).upper(),
        {"that were rejected": 1},
    ),
    "MTurk's JSON cell": (
        mturk(lambda label: {"Answer.taskAnswers": json.dumps([{"q": {"label": label}}])}),
        {"that were rejected": 1},
    ),
    "Potato's TSV": (
        table([CONSENT, *each(potato)], "\t"),
        {"on survey pages and attention checks": 1},
    ),
    "Potato's JSON lines": (lines(each(potato_lines)), {}),
    "Potato 2": (
        table([{"instance_id": n, "user_id": name, f"q.{x}": x} for n, _, name, x in VOTES]),
        {},
    ),
}


@pytest.mark.parametrize("tool", FILES)
def test_a_tools_file_gives_its_votes(write, tool):
    content, left_out = FILES[tool]
    read = annotate.read_vote_file(str(write("votes", content)))
    assert (len(read.votes), read.left_out) == (18, left_out)
    assert round(read.measure().fleiss_kappa.value, 4) == 0.5556
    assert read.format.split()[0].removesuffix("'s") == tool.split()[0].removesuffix("'s")


def test_a_tools_file_finds_the_projects_posts_by_their_text(stocked, write, invent, query):
    tasks = label_studio_tasks().replace("teks 0", invent(1)[0])
    mapping = {"x": "hate", "y": "non-hate"}
    assert annotate.import_votes(stocked, write("t.json", tasks), "r", mapping=mapping).added == 18
    assert query(stocked, "SELECT count(*) FROM tasks WHERE post = 'p0'") == [(3,)]


def test_of_several_questions_one_must_be_named(write):
    file = write("v.csv", mturk(lambda label: {"Answer.kasar": label, "Answer.lucu": label * 2}))
    with pytest.raises(InputError, match=r"(?s)--label-column kasar.*--label-column lucu"):
        kappa(file)
    assert kappa(file, label_column="Answer.kasar") == 0.5556
    assert kappa(file, question=Question("kasar")) == 0.5556


def test_doccanos_csv_is_an_archive_or_a_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("admin.csv", "id,text,label,Comments\n1,teks 1,,\n")
        for member in ("ali", "mei", "zul"):
            rows = [
                {"id": item, "text": text, "label": label.replace("x", "a#b"), "Comments": ""}
                for item, text, name, label in VOTES
                if name == member
            ]
            archive.writestr(f"{member}.csv", table(rows))
        archive.extractall(tmp_path / "export")
    assert kappa(tmp_path / "export.zip") == kappa(tmp_path / "export") == 0.5556
    read = annotate.read_vote_file(tmp_path / "export", question=Question("label", "multi"))
    assert (len(read.votes), read.question.options) == (18, ("a", "b", "y"))


def test_votes_inside_a_record_are_read_and_not_its_final_label(write):
    posts = {f"p{n}": {"post_id": n, "label": "x", "votes": []} for n in range(6)}
    for item, _, name, label in VOTES:
        posts[f"p{item}"]["votes"].append({"annotator_id": name, "label": label})
    assert kappa(write("v.json", json.dumps(posts))) == 0.5556
    renamed = write("w.json", json.dumps(posts).replace("annotator_id", "by"))
    with pytest.raises(InputError, match=r"votes\.by: ali"):
        kappa(renamed)
    assert kappa(renamed, annotator_column="votes.by", label_column="votes.label") == 0.5556


def test_a_dataframe_is_a_file_of_votes(stocked):
    frame = pd.DataFrame(VOTES, columns=["item", "text", "annotator", "label"])
    assert kappa(frame) == 0.5556
    mapping = {"x": "hate", "y": "non-hate"}
    assert annotate.import_votes(stocked, frame, "r", mapping=mapping).added == 18


def long(header, row):
    rows = (row.format(*vote, n=n, final=SAID[vote[0]][1]) for n, vote in enumerate(VOTES))
    return "\n".join([header, *rows])


@pytest.mark.parametrize(
    ("content", "fault", "options"),
    [
        (
            long("item,annotator,label,pilihan", "{0},{2},{final},{3}"),
            "one label in all rows of an item",
            {"label_column": "pilihan"},
        ),
        (
            long("id,text,annotator,label", "{n},{1},{2},{3}"),
            "most texts under more than one id",
            {"item_column": "text"},
        ),
        (
            long("task,post_no,annotator,label", "hate,{0},{2},{3}"),
            "further votes by one person",
            {"item_column": "post_no"},
        ),
        (
            long("id,tweet_id,annotator,label", "{n},{0},{2},{3}"),
            "several columns that could be the item",
            {"item_column": "tweet_id"},
        ),
        (
            long("id,siapa,a,b", "{0},{2},{3},{3}"),
            "meet nobody else's",
            {"annotator_column": "siapa", "label_column": "a"},
        ),
    ],
    ids=range(5),
)
def test_values_that_contradict_a_usual_name_stop_and_a_flag_wins(write, content, fault, options):
    with pytest.raises(InputError, match=fault):
        kappa(file := write("v.csv", content))
    assert kappa(file, **options) == 0.5556


def test_an_annotators_comment_is_not_the_posts_text(write):
    assert kappa(write("v.csv", long("item,annotator,label,comment", "{0},{2},{3},c{n}"))) == 0.5556


@pytest.mark.parametrize(
    "header", ["id,text,hate,offensive", "id,text,HS,Abusive", "id,text,q1,q2", "id,text,gold,ali"]
)
def test_a_labelled_corpus_is_no_file_of_votes(write, header):
    rows = [f"{n},teks {n},{n % 2},{n % 2}" for n in range(12)]
    with pytest.raises(InputError, match="--annotators COLUMN,COLUMN"):
        kappa(write("v.csv", "\n".join([header, *rows])))


@pytest.mark.parametrize(
    "names", ["A1,A2,A3", "Rater A,Rater B,Rater C", "label_1,label_2,label_3", "ali,mei,zul"]
)
def test_columns_that_are_plainly_votes(write, names):
    rows = [f"{n},teks {n},{','.join(labels)},x," for n, labels in enumerate(SAID)]
    assert kappa(write("v.csv", "\n".join([f"no,text,{names},majority,notes", *rows]))) == 0.5556


def test_a_form_with_two_questions_on_each_post_stops(write):
    rows = ["Timestamp,Name,satu,siapa 1,dua,siapa 2", "1,ali,ya,a,ya,a", "2,mei,tak,b,tak,b"]
    with pytest.raises(InputError, match="several questions"):
        kappa(write("v.csv", "\n".join(rows)))


def marked(file, **options):
    read = annotate.read_vote_file(file, question=Question("words", "spans"), **options)
    return {
        read.texts[item][start:end]
        for item, _, answer in read.votes
        for start, end in json.loads(answer)
    }


def spans_file(write, text, spans):
    rows = [
        {"item": 1, "annotator": name, "text": text, "words": json.dumps(spans)} for name in "ab"
    ]
    return write("v.csv", table(rows))


@given(
    before=st.lists(st.sampled_from(["baris satu", "😡😡 jiran", ""]), max_size=4),
    counted=st.sampled_from(["\n", "\r\n"]),
    saved=st.sampled_from(["\n", "\r\n"]),
    unit=st.sampled_from(["code-points", "utf-16"]),
    quoted=st.booleans(),
)
def test_offsets_point_at_the_same_words(write, before, counted, saved, unit, quoted):
    head = counted.join([*before, "sememangnya "])
    start = len(head.encode("utf-16-le")) // 2 if unit == "utf-16" else len(head)
    span = {"start": start, "end": start + 5, "text": "bodoh"} if quoted else [start, start + 5]
    file = spans_file(write, f"{head}bodoh sebetulnya".replace(counted, saved), [span])
    assert marked(file, offsets=None if quoted else unit) == {"bodoh"}


def test_offsets_that_count_an_emoji_as_two_must_be_declared(project, saring, write, query):
    run = partial(saring, "-C", project.root, "annotate")
    run("question", "add", "words", "--kind", "spans")
    text = "😡😡 jiran itu memang bodoh betul lah"
    rows = [{"item": 1, "annotator": "a", "label": "hate", "text": text, "words": "[[22, 27]]"}]
    command = ["import", write("v.csv", table(rows)), "--round", "r"]
    assert "--offsets utf-16" in run(*command).error
    run(*command, "--offsets", "utf-16")
    assert query(project, "SELECT answer FROM votes WHERE question = 'words'") == [("[[20,25]]",)]


def test_a_span_whose_words_are_not_in_the_text_is_refused(write):
    with pytest.raises(InputError, match="does not have 'babi' at 0"):
        marked(spans_file(write, "kau bodoh", [{"start": 0, "end": 4, "text": "babi"}]))


def test_label_studios_spans_are_its_one_question_of_that_kind(write):
    assert marked(write("t.json", label_studio_tasks())) == {"teks"}


@pytest.mark.slow
def test_a_release_and_its_exports_give_the_cards_figures(project, saring, write, invent, tmp_path):
    run = partial(saring, "-C", project.root)
    kinds = {"tone": "choice", "target": "multi", "words": "spans"}
    for name, kind in kinds.items():
        options = ["--options", "a,b,c"] * (kind != "spans")
        run("annotate", "question", "add", name, "--kind", kind, *options)
    rows = [
        {"item": n, "text": text, "annotator": who}
        | {"label": "hate" if SAID[n % 6][who] == "x" else "non-hate"}
        | {"tone": "abc"[n * who % 3], "target": ["a;b", "none", "a", "c"][n * (who or 1) % 4]}
        | {"words": text.split()[n * who % 2]}
        for n, text in enumerate(invent(60))
        for who in range(3)
    ]
    run("annotate", "import", write("v.csv", table(rows)), "--round", "r")
    run("annotate", "close", "r")
    assert run("corpus", "release", "1.0.0").status == 0
    files = [project.releases / "1.0.0", *(tmp_path / f"out.{x}" for x in ("csv", "parquet"))]
    for file in files[1:]:
        run("corpus", "export", "1.0.0", file)
    for question in ("label", *kinds):
        measure = partial(run, "annotate", "agreement", "--question", question, "--json")
        recorded = measure().json
        for file in files:
            read = measure("--file", file).json
            if question == "target":
                for option, figures in recorded["options"].items():
                    value = pytest.approx(figures["fleiss_kappa"]["value"])
                    assert read["options"][option]["fleiss_kappa"]["value"] == value
                assert read["krippendorff_alpha"]["value"] is None
            else:
                assert read["fleiss_kappa"]["value"] == pytest.approx(
                    recorded["fleiss_kappa"]["value"]
                )
    assert [*run("annotate", "agreement", "--file", files[0], "--json").json["by_label"]] == [
        *["hate", "non-hate"]
    ]
    refused = run("annotate", "import", files[1], "--round", "s", "--question", "tone")
    assert "does not say whose" in refused.error
