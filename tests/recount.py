"""A campaign's figures, counted again from `annotate export` without Saring's code."""

import csv
from collections import Counter

import krippendorff
import numpy as np
import openpyxl
import pytest

from saring import annotate, corpus


def exported_votes(project):
    path = project.root.with_name("votes.csv")
    annotate.export_votes(project, path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [row for row in csv.DictReader(file) if row["label"] and row["discarded"] == "False"]


def recount(votes, round_name, post, wanted):
    """A post's label, method and votes, without Saring's code."""
    latest = {
        (row["annotator"], row["role"]): row["label"]
        for row in votes
        if (row["round"], row["item"], row["excluded"]) == (round_name, post, "False")
    }
    cast = {pair: label for pair, label in latest.items() if label != "skip"}
    counts = Counter(label for (_, role), label in cast.items() if role == "vote")
    if ruled := [label for (_, role), label in cast.items() if role == "ruling"]:
        return ruled[-1], "expert", counts
    label, most = [*counts.most_common(1), (None, 0)][0]
    if most <= max(counts.total(), wanted) / 2:
        return None, None, counts
    return label, "unanimous" if most == counts.total() >= wanted else "majority", counts


def first_votes(votes, labels=("non-hate", "hate")):
    """By item, how many first votes each label got."""
    first = {}
    for row in votes:
        counted = (row["kind"], row["role"], row["excluded"]) == ("main", "vote", "False")
        if counted and row["label"] != "skip":
            first.setdefault(row["item"], {}).setdefault(row["annotator"], row["label"])
    counts = [[[*given.values()].count(label) for label in labels] for given in first.values()]
    return np.array([row for row in counts if sum(row) > 1])


def check_release(project, version):
    release, votes = corpus.open_release(project, version), exported_votes(project)
    card = (release.folder / "README.md").read_text("utf-8")
    imported = {state.name for state in annotate.overview(project).rounds if state.via == "import"}
    rows = release.records()
    for row in rows:
        if row["round"] and row["decided_by"] != "gold":
            released = Counter(release.labels[vote["label"]] for vote in row["votes"])
            fresh = recount(votes, row["round"], row["id"], 2 if row["round"] in imported else 3)
            assert (release.labels[row["label"]], row["decided_by"], released) == fresh
    for method, posts in Counter(row["decided_by"] for row in rows).items():
        assert f"{posts:,} {method}" in card
    majorities = (row for row in rows if row["decided_by"] == "majority")
    unopposed = sum(len({vote["label"] for vote in row["votes"]}) == 1 for row in majorities)
    assert (f"In {unopposed:,} of the majorities" in card) == bool(unopposed)

    aside = {
        (row["round"], row["item"], row["annotator"], row["role"])
        for row in votes
        if row["excluded"] == "True"
        and row["role"] in ("vote", "ruling")
        and row["label"] != "skip"
    }
    for set_aside in Counter(annotator for _, _, annotator, _ in aside).values():
        assert f"was excluded**, and {set_aside} of their votes" in card
    assert ("was excluded" in card) == bool(aside)

    counts = first_votes(votes, release.labels)
    assert (f"Agreement on {len(counts):,} post" in card) == bool(len(counts))
    if len(counts) and counts.sum(axis=0).all():
        n = counts.sum(axis=1, keepdims=True)
        observed = ((counts * (counts - 1) / (n * (n - 1))).sum(axis=1)).mean()
        by_chance = ((counts / n).mean(axis=0) ** 2).sum()
        figures = {
            "fleiss_kappa": (observed - by_chance) / (1 - by_chance),
            "gwet_ac1": (observed - (1 - by_chance)) / by_chance,
            "krippendorff_alpha": krippendorff.alpha(
                value_counts=counts, level_of_measurement="nominal"
            ),
        }
        for name, value in figures.items():
            stated = release.manifest["agreement"][name]["value"]
            assert stated == pytest.approx(value, abs=1e-9)
            assert f"| {stated:z.3f} [" in card
    return card


def fill(path, answer):
    book = openpyxl.load_workbook(path)
    for _key, text, *_, label, _note in book["posts"].iter_rows(min_row=2):
        if text.value:
            label.value = answer(text.value) or label.value
    book.save(path)
