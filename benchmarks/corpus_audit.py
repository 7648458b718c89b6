"""The audit: on HateM, on Davidson with flipped labels, and at two sizes. About four minutes."""

import time
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from common import data_file, save, texts_of

from saring import corpus
from saring.core import init_project, open_project
from saring.corpus.audit import audit_rows


def as_given(name: str) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    with TemporaryDirectory() as folder:
        project = init_project(folder)
        corpus.fetch_corpus(project, name, file=data_file(f"labelled/{name}.csv"))
        corpus.make_release(open_project(folder), "1.0.0", as_given=True)
        release = corpus.open_release(project, "1.0.0")
        return release.records(), release.manifest


def flipped_labels() -> dict[str, Any]:
    rows, facts = as_given("davidson")
    rng = Random(0)
    flipped = set()
    for row in rng.sample(rows, len(rows) // 10):
        row["label"] = (row["label"] + rng.choice([1, 2])) % 3
        flipped.add(row["id"])
    findings = audit_rows(rows, facts, 0.5).findings
    (suspects,) = [finding.ids for finding in findings if finding.kind == "suspect-label"]
    tops = (100, 500, 1000, len(suspects))
    return {
        "flipped": len(flipped),
        "flipped_among_top": {top: len(flipped.intersection(suspects[:top])) for top in tops},
    }


def scaling() -> dict[str, float]:
    """Real tweets, labelled by one word with a fifth of the labels flipped."""
    rng = Random(0)
    texts = rng.sample(texts_of("raw/mixed-tweets.csv"), 50_000)
    usual = {"split": "train", "keywords": [], "source": "tweets", "date": None}
    rows = [
        usual
        | {
            "id": str(n),
            "position": n,
            "text": text,
            "label": int(("takut" in text) != (rng.random() < 0.2)),
        }
        for n, text in enumerate(texts)
    ]
    facts = {"labels": ["no", "yes"], "languages": ["ms"], "conflicts": []}
    audit_rows(rows[:500], facts, 0.5)  # Imports are not timed.
    times: dict[int, list[float]] = {5_000: [], 50_000: []}
    for size in [*times] * 3:
        started = time.perf_counter()
        audit_rows(rows[:size], facts, 0.5)
        times[size].append(time.perf_counter() - started)
    small, large = map(median, times.values())
    return {
        "seconds_for_5000": round(small, 2),
        "seconds_for_50000": round(large, 2),
        "ratio": round(large / small, 1),
    }


if __name__ == "__main__":
    _, manifest = as_given("hatem")
    figures = {"hatem": manifest["audit"], "davidson": flipped_labels(), "scaling": scaling()}
    save("corpus_audit", figures, "scikit-learn")
