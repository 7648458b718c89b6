import csv
from random import Random

import pytest

from saring import corpus, train
from saring.core.text import ngrams
from saring.corpus.audit import Corpus, audit_rows, label_runs, shortcuts, suspect_labels

FACTS = {"labels": ["non-hate", "hate"], "languages": ["ms"], "conflicts": []}


def rows_of(texts, labels):
    usual = {"split": "train", "keywords": [], "source": "a.csv", "date": None}
    return [
        {**usual, "id": str(n), "position": n, "text": text, "label": label}
        for n, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]


@pytest.fixture
def rows(invent):
    rng = Random(0)
    return rows_of(invent(400), [rng.randrange(2) for _ in range(400)])


@pytest.mark.parametrize(
    ("family", "change"),
    [
        ("case", lambda row: {"text": row["text"].capitalize()}),
        ("punctuation", lambda row: {"text": row["text"] + "!"}),
        ("links", lambda row: {"text": row["text"] + " [URL]"}),
        ("mentions", lambda row: {"text": "@USER " + row["text"]}),
        ("length", lambda row: {"text": row["text"] + "a" * 60}),
        ("source", lambda _: {"source": "b.csv"}),
        ("date", lambda _: {"date": "2024-05-13"}),
        ("keywords", lambda _: {"keywords": ["babi"]}),
    ],
)
def test_each_planted_shortcut_is_found(rows, family, change):
    for row in [row for row in rows if row["label"]][:80]:
        row.update(change(row))
    families = [finding.message.split(":")[0] for finding in shortcuts(Corpus(rows, FACTS))]
    assert families == [family]


def test_planted_faults_are_found_with_examples(invent):
    texts = invent(300)
    rows = rows_of(texts, [int("bodoh" in text) for text in texts])
    rows[4]["label"] = 1
    rows[7] |= {"text": rows[8]["text"] + " weh", "split": "test"}
    rows[10] |= {"text": rows[9]["text"]}
    rows[13] |= {"text": "I would really rather not talk about the weather today"}
    rows[16] |= {"text": rows[16]["text"] + " 012-345 6789"}
    findings = {finding.kind: finding for finding in audit_rows(rows, FACTS, 0.5).findings}
    assert {kind: finding.ids for kind, finding in findings.items() if kind != "suspect-label"} == {
        "conflicting-labels": ["9"],
        "leak": ["7"],
        "language": ["13"],
        "personal-data": ["16"],
    }
    assert "4" in findings["suspect-label"].ids[:2]
    assert findings["personal-data"].examples[0]["text"].endswith("[PHONE]")


def test_suspects_from_a_sample_say_so(rows, monkeypatch):
    endings = [" terima kasih kawan yang baik", " kau memang bodoh dan sial"]
    rows = [row | {"text": row["text"] + endings[row["label"]]} for row in rows]
    flipped = {row["id"] for row in rows[:20]}
    rows[:20] = [row | {"label": 1 - row["label"]} for row in rows[:20]]
    (whole,) = suspect_labels(Corpus(rows, FACTS))
    for module in (ngrams, corpus.audit):
        monkeypatch.setattr(module, "MOST_LEARNT", 150)
    (sampled,) = suspect_labels(Corpus(rows, FACTS))
    for finding in (whole, sampled):
        assert set(finding.ids) <= flipped and finding.rows >= 10
    assert "at most 150 posts" in sampled.message and "at most" not in whole.message


def test_the_columns_that_the_audit_skips_change_nothing(project, add, labelled, release):
    add(
        [
            (post, text.upper() if label == "hate" else text, label)
            for post, text, label in labelled(90)
        ]
    )
    rows, manifest = release("1.0.0"), corpus.open_release(project, "1.0.0").manifest
    audit = corpus.audit_release(project, "1.0.0")
    assert audit.findings
    assert audit == audit_rows([*rows.values()], manifest, project.settings.filters.malay_threshold)


def test_a_sorted_file_has_label_runs_and_a_random_one_has_none(rows):
    assert list(label_runs(Corpus(rows, FACTS))) == []
    (finding,) = label_runs(Corpus(sorted(rows, key=lambda row: row["label"]), FACTS))
    assert finding.rows == 400


def test_no_shortcut_in_real_posts_with_random_labels(data):
    with (data / "labelled" / "davidson.csv").open(encoding="utf-8", newline="") as file:
        texts = [row["tweet"] for row in csv.DictReader(file)]
    rng = Random(0)
    for size, share in [(60, 0.5), (300, 0.1), (300, 0.5), (3000, 0.05), (3000, 0.4)]:
        rows = rows_of(rng.sample(texts, size), [int(rng.random() < share) for _ in range(size)])
        assert list(shortcuts(Corpus(rows, FACTS))) == []


@pytest.mark.slow
def test_hatem_from_import_to_detector(data, project, tmp_path):
    from datasets import load_dataset

    mapping = {"yes": "hate", "no": "non-hate"}
    assert (
        corpus.import_corpus(project, data / "labelled" / "hatem.csv", mapping=mapping).added
        == 4892
    )
    made = corpus.make_release(project, "1.0.0")
    assert sum(made.rows.values()) + sum(made.left_out.values()) == 4892
    assert "leak" not in made.findings and "personal-data" not in made.findings
    assert load_dataset(str(made.folder), cache_dir=tmp_path / "cache").num_rows == made.rows
    model = train.fit(project, "ngram", release="1.0.0")
    assert model.release.digest == made.digest
    assert model.test.macro_f1 == pytest.approx(0.67, abs=0.04)

    assert sum(corpus.make_release(project, "1.0.1", as_given=True).rows.values()) == 4892
    messages = [
        f"{finding.kind} {finding.message}"
        for finding in corpus.audit_release(project, "1.0.1").findings
    ]
    for fault in ("shortcut punctuation: 100%", "conflicting-labels", "label-run", "language"):
        assert any(message.startswith(fault) for message in messages)
