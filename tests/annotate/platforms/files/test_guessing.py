"""Files that invite a guess. Each gives the figure of the true votes, or stops."""

import json
import random
import shlex
from collections import Counter

import pandas as pd
import pytest

from saring import annotate
from saring.core import InputError
from saring.core.questions import Question

PEOPLE = ["Aminah", "Boon", "Siva"]
LABELS = ["non-hate", "hate"]


def simulated(seed):
    chance = random.Random(seed)
    truths = [chance.random() < 0.4 for _ in range(40)]
    return [[LABELS[truth ^ (chance.random() < 0.2)] for _ in PEOPLE] for truth in truths]


VOTES, OTHER_VOTES = simulated(1), simulated(2)
TEXTS = [f"ayat contoh nombor {item}" for item in range(40)]
MAJORITY = [Counter(row).most_common(1)[0][0] for row in VOTES]
CAST = [(item, person) for item in range(40) for person in range(3)]
TRUE = annotate.measure_agreement((str(i), PEOPLE[p], VOTES[i][p]) for i, p in CAST).fleiss_kappa


def is_true(file, **options):
    measured = annotate.read_vote_file(file, **options).measure()
    return measured.fleiss_kappa.value == pytest.approx(TRUE.value)


@pytest.fixture
def wide(write_csv):
    def write(names, *more):
        rows = zip(range(40), TEXTS, *zip(*VOTES, strict=True), *more, strict=True)
        return write_csv("v.csv", ["id", "text", *names], rows)

    return write


@pytest.fixture
def long(write_csv):
    def write(**columns):
        rows = [[cell(item, person) for cell in columns.values()] for item, person in CAST]
        return write_csv("v.csv", [*columns], rows)

    return write


def item(item, _):
    return item


def text(item, _):
    return TEXTS[item]


def name(_, person):
    return PEOPLE[person]


def vote(item, person):
    return VOTES[item][person]


def final(item, _):
    return MAJORITY[item]


@pytest.mark.parametrize(
    "names",
    [
        "label,label,label",
        "label,label.1,label.2",
        "label,label2,label3",
        "rater1,rater2,Siva",
        "Annotator 1,Annotator 2,Annotator 3 (Siva)",
    ],
)
def test_no_column_of_votes_is_dropped(wide, names):
    with pytest.raises(InputError, match="has labels under"):
        is_true(wide(names.split(",")))


def test_numbered_votes_may_stand_beside_their_majority_but_not_a_fourth_vote(wide):
    assert is_true(wide(["a1", "a2", "a3", "Keputusan"], MAJORITY))
    with pytest.raises(InputError, match="labels under Zul too"):
        is_true(wide(["a1", "a2", "a3", "Zul"], [row[0] for row in OTHER_VOTES]))


@pytest.mark.parametrize("column", ["Keputusan", "Mode", "Zul", "GPT-4", "Expert"])
def test_the_majority_is_no_annotator_under_any_name(wide, column):
    file = wide([*PEOPLE, column], MAJORITY)
    with pytest.raises(InputError, match=f"{column}.* may be no annotator"):
        is_true(file)
    assert is_true(file, annotators=PEOPLE)


def test_whoever_rules_between_two_people_is_no_third_annotator(wide):
    rulings = [row[n % 2] for n, row in enumerate(VOTES)]
    frame = pd.read_csv(wide([*PEOPLE, "Ketua"], rulings)).drop(columns="Siva")
    with pytest.raises(InputError, match="majority under Ketua"):
        is_true(frame)


def test_a_name_that_begins_like_another_word_is_a_person(wide):
    assert is_true(wide(["Goldie", "Countess", "Komeng"]))


def test_named_columns_of_flags_are_votes_only_if_they_are_the_team(project, write_csv):
    rows = [[n, TEXTS[n], *map(LABELS.index, row)] for n, row in enumerate(VOTES)]
    file, mapping = write_csv("v.csv", ["id", "text", *PEOPLE], rows), {"0": LABELS[0], "1": "hate"}
    with pytest.raises(InputError, match="annotators or questions"):
        annotate.import_votes(project, file, "r", mapping=mapping)
    team = project.with_settings({"annotation.annotators": PEOPLE})
    assert annotate.import_votes(team, file, "r", mapping=mapping).added == 120


def test_numbered_names_are_no_votes(long):
    file = long(
        id=lambda item, person: 3 * item + person,
        annotator_1=name,
        annotator_2=lambda item, person: PEOPLE[item % 3],
        first=vote,
        second=final,
    )
    with pytest.raises(InputError, match="may have votes under first and second"):
        is_true(file)


@pytest.mark.parametrize(
    ("last", "items"), [(["", "Jumlah:", 17, 15, 1], 40), (["", "mean", 1, 0, 0], 41)]
)
def test_totals_are_a_word_and_sums(write_csv, last, items):
    rows = [[n, TEXTS[n], *map(LABELS.index, row)] for n, row in enumerate(VOTES)]
    file = write_csv("v.csv", ["No", "text", "a1", "a2", "a3"], [*rows, last])
    assert annotate.read_vote_file(file).measure().items == items


def test_sums_under_no_word_are_no_item(write):
    with pytest.raises(InputError, match="no item or no annotator in row 4"):
        is_true(write("v.csv", "No,text,a1,a2\n1,satu,1,1\n2,dua,1,0\n,,2,1\n"))


def test_a_full_stop_is_no_vote(wide):
    assert is_true(wide(["a1", "a2", "a3", "a4"], ["."] * 40))


def form(write_csv, headings, answers):
    rows = [
        ["2026/03/01", PEOPLE[p], *(["No", "Yes"][LABELS.index(row[p])] for row in answers)]
        for p in range(3)
    ]
    return write_csv("form.csv", ["Timestamp", "Name", *headings], rows)


TWO_ANSWERS = [row for pair in zip(VOTES, OTHER_VOTES, strict=True) for row in pair]
CONSENTED = [["hate"] * 3, *VOTES]


@pytest.mark.parametrize(
    ("headings", "answers", "fault"),
    [
        (["Do you speak Malay?", *TEXTS], CONSENTED, "may be no post"),
        (["Saya bersetuju", *TEXTS], CONSENTED, "may be no post"),
        (["Warga", *(f"{n}. {t}" for n, t in enumerate(TEXTS))], CONSENTED, "Warga may be no"),
        ([h for t in TEXTS for h in (t, "Pasti")], TWO_ANSWERS, "'Pasti' several times"),
        ([f"{t} [{q}]" for t in TEXTS for q in "AB"], TWO_ANSWERS, "several questions"),
        ([f"{q} [{t}]" for t in TEXTS for q in "AB"], TWO_ANSWERS, "several questions"),
    ],
    ids=range(6),
)
def test_a_forms_other_questions_are_no_posts(project, write_csv, headings, answers, fault):
    with pytest.raises(InputError, match=fault):
        is_true(file := form(write_csv, headings, answers))
    with pytest.raises(InputError, match=fault):
        annotate.import_votes(project, file, "r", mapping={"Yes": "hate", "No": "non-hate"})


def test_a_numbered_post_may_be_a_question(write_csv):
    assert is_true(form(write_csv, [f"{n}. {t}?" for n, t in enumerate(TEXTS)], VOTES))


STUDIO = {"id": item, "annotator": name, "annotation_id": item, "lead_time": item}


@pytest.mark.parametrize(
    "columns",
    [
        {"id": lambda item, _: item % 10, "annotator": name, "label": vote},
        {"id": lambda item, _: item % 10, "text": text, "annotator": name, "label": vote},
        {"id": lambda item, p: f"{item}-{p // 2}", "text": text, "annotator": name, "label": vote},
        {"id": item, "annotator": name, "label": final, "annotation": vote},
        {"id": item, "annotator": name, "category": final, "is_hateful": vote},
        STUDIO | {"label": final, "sentiment": vote},
        STUDIO | {"toxic": final, "sentiment": vote},
    ],
)
def test_no_command_in_a_refusal_gives_a_wrong_figure(saring, long, columns):
    lines = saring("annotate", "agreement", "--json", "--file", long(**columns)).err.splitlines()
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("  saring ")]
    assert commands
    for command in (command for command in commands if "COLUMN" not in command):
        assert saring(*command).json["fleiss_kappa"]["value"] == pytest.approx(TRUE.value)


def test_a_column_may_name_each_rows_question(write_csv):
    asked = {"kasar": OTHER_VOTES, "benci": VOTES}
    rows = [[i, PEOPLE[p], question, asked[question][i][p]] for i, p in CAST for question in asked]
    file = write_csv("v.csv", ["id", "annotator", "question", "answer"], rows)
    with pytest.raises(InputError, match="--question benci"):
        is_true(file)
    assert is_true(file, question=Question("benci"))


def test_mturks_post_is_one_item_and_its_question_no_remark(long):
    columns = {"HITId": lambda item, person: f"{item}-{person // 2}", "WorkerId": name}
    columns |= {"AssignmentId": item, "Input.id": item, "Answer.hateful_comment": vote}
    assert is_true(long(**columns))
    with pytest.raises(InputError, match="several columns that could be the label"):
        is_true(long(**columns, **{"Answer.category": final}))


def prodigy(write, accepted, more=()):
    rows = [{"_input_hash": i, "_session_id": p, "accept": accepted(i, p)} for i, p in CAST]
    lines = (json.dumps(row | {"answer": "accept"}) for row in (*rows, *more))
    return write("v.jsonl", "\n".join(lines))


def test_prodigys_reviews_and_empty_answers_are_counted(write):
    review = {"_input_hash": 0, "_session_id": "ketua", "accept": ["hate"], "_view_id": "review"}
    empty = {"_input_hash": 0, "_session_id": "zul", "accept": []}
    file = prodigy(write, lambda *cast: [vote(*cast)], [review, empty])
    assert is_true(file)
    left_out = annotate.read_vote_file(file).left_out
    assert left_out == {"that are rulings of a review": 1, "marked []": 1}


def test_choosing_nothing_may_be_the_harmless_label(write):
    file = prodigy(write, lambda *cast: [*{vote(*cast)} & {"hate"}])
    with pytest.raises(InputError, match="choose no option"):
        is_true(file)
    assert is_true(file, mapping={"[]": "non-hate"})


def test_two_usual_names_are_no_tools_format(long):
    file = long(instance_id=item, user_id=name, label=vote, **{"meta.lang": lambda *_: "ms"})
    with pytest.raises(InputError, match="no annotator column"):
        is_true(file)
    assert is_true(file, annotator_column="user_id")


def test_a_folder_has_a_file_for_each_annotator(tmp_path):
    folder = tmp_path / "votes"
    folder.mkdir()
    frame = pd.DataFrame({"id": range(40), "text": TEXTS})
    for person, labels in zip(PEOPLE, zip(*VOTES, strict=True), strict=True):
        frame.assign(label=labels).to_csv(folder / f"{person}.csv", index=False)
    assert is_true(folder)
    assert annotate.read_vote_file(folder).format == "a file for each annotator"
    frame.assign(label=MAJORITY).to_csv(folder / "final.csv", index=False)
    with pytest.raises(InputError, match="final is no annotator's file"):
        is_true(folder)


def test_python_takes_names_as_the_command_line_does():
    frame = pd.DataFrame(VOTES, columns=PEOPLE).assign(Mode=MAJORITY)
    assert is_true(frame, annotators="Aminah, Boon,Siva", models="Mode")


@pytest.mark.parametrize(
    ("column", "cell", "platform"),
    [
        ("platform", "WhatsApp", "whatsapp"),
        ("url", "https://x.com/contoh/status/20", "x"),
        ("url", "https://www.tiktok.com/@contoh/video/20", None),
    ],
)
def test_imported_posts_keep_their_platform(project, wide, query, column, cell, platform):
    annotate.import_votes(project, wide([*PEOPLE, column], [cell] * 40), "r")
    assert query(project, "SELECT DISTINCT platform FROM posts") == [(platform,)]


def test_a_platform_reaches_the_posts_of_an_earlier_import(project, long, query):
    columns = {"id": item, "text": text, "annotator": name, "label": vote}
    annotate.import_votes(project, long(**columns), "r")
    annotate.import_votes(project, long(**columns, platform=lambda *_: "telegram"), "r")
    assert query(project, "SELECT DISTINCT platform FROM posts") == [("telegram",)]


def test_gold_posts_keep_their_platform(project, write, query):
    annotate.import_gold(project, write("gold.csv", "text,label,platform\nayat emas,hate,wa\n"))
    assert query(project, "SELECT platform FROM posts") == [("whatsapp",)]
