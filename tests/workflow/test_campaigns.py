"""However a campaign goes, a release says what a fresh count of the exported votes says."""

import csv
import random
import shutil
import tempfile
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from recount import check_release, exported_votes, fill, first_votes

from saring import annotate, collect, corpus, workflow
from saring.annotate.platforms.web.server import create_app
from saring.core import SaringError, init_project, open_project
from saring.core.text import mask

LABELS = ["non-hate", "hate"]


class Campaign(RuleBasedStateMachine):
    """Any step may come at any time. One that makes no sense then is refused, and that is fine."""

    template = None
    people = st.sampled_from(["ali", "mei", "siva", "zul"])
    picks = st.integers(0, 999)

    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory()
        self.root = shutil.copytree(self.template, Path(self.scratch.name) / "project")
        self.rounds, self.numbers = [], count(1)
        self.page = create_app(open_project(self.root)).test_client()
        self.clock, self.unsent = time.time() - 10**6, []

    def attempt(self, step, *arguments, **options):
        with suppress(SaringError):
            return step(open_project(self.root), *arguments, **options)

    def on_round(self, pick, step, **options):
        return self.attempt(step, self.rounds[pick % len(self.rounds)], **options)

    @initialize(pick=picks)
    def close_with_two_workbooks_in(self, pick):
        self.new()
        for name in ("ali", "mei"):
            self.answer(pick, name, 0)
        self.close(pick)

    @rule()
    def new(self):
        name = f"r{next(self.numbers)}"
        if self.attempt(annotate.new_round, name, size=6, annotators=["ali", "mei", "siva"]):
            self.rounds.append(name)
            self.push(-1)

    @rule(pick=picks)
    def push(self, pick):
        self.on_round(pick, annotate.push_round)

    @rule(pick=picks, name=people | st.just("expert"), skips=st.integers(0, 2))
    def answer(self, pick, name, skips):
        rng = random.Random(f"{pick} {name}")
        choices = [*LABELS * 3, *["skip"] * skips]
        for path in sorted(self.root.glob(f"rounds/*/*-{name}*.xlsx")):
            fill(path, lambda _: rng.choice(choices))
        for round_name in self.rounds:
            self.attempt(annotate.pull_round, round_name)

    @rule(pick=picks, name=people, minutes=st.sampled_from([1, 11]), offline=st.booleans())
    def tap(self, pick, name, minutes, offline):
        """Two answers to each of three posts, on a laptop or on a phone that sends them later."""
        if not (links := self.on_round(pick, annotate.round_links)) or name not in links.links:
            return
        rng = random.Random(next(self.numbers))
        headers = {"Authorization": f"Bearer {links.links[name].partition('#')[2]}"}
        for post in self.page.get("/work", headers=headers).json["posts"][:3] * 2:
            self.clock += 20 * minutes
            answer = rng.choice([*([label] for label in LABELS * 3), "skip"])
            submission = {"id": f"{next(self.numbers):08}", "key": post["key"], "seconds": 3}
            submission |= {"answers": {"label": answer}, "at": self.clock}
            if offline:
                self.unsent.append((headers, submission))
            else:
                self.send(headers, submission)

    @rule()
    def reconnect(self):
        for headers, submission in self.unsent:
            self.send(headers, submission)
        self.unsent.clear()

    def send(self, headers, submission):
        """The receipt says truly whether the answer now stands."""

        def standing():
            posts = self.page.get("/work", headers=headers).json["posts"]
            return [post["answers"] for post in posts if post["key"] == submission["key"]]

        before, given = standing(), submission["answers"]["label"]
        (receipt,) = self.page.post("/answers", json=[submission], headers=headers).json["receipts"]
        labels = open_project(self.root).settings.labels
        meant = {"label": given if given == "skip" else [labels[LABELS.index(given[0])]]}
        assert receipt != "unreadable"
        assert standing() == ([meant] if receipt == "saved" and before else before)

    @rule(pick=picks)
    def have_a_model_vote(self, pick):
        project, rng = open_project(self.root), random.Random(pick)
        before = exported_votes(project)
        rows = [
            f"{post},model,{rng.choice(LABELS)}\n"
            for post in sorted({row["item"] for row in before})
        ]
        file = self.root.with_name("model.csv")
        file.write_text("item,annotator,label\n" + "".join(rows), encoding="utf-8")
        self.attempt(
            annotate.import_votes, file, self.rounds[pick % len(self.rounds)], models=["model"]
        )
        assert exported_votes(project) == before

    @rule()
    def relabel(self):
        project = open_project(self.root)
        annotate.relabel(project, {project.settings.labels[1]: f"hate{next(self.numbers)}"})

    @rule(name=people, to=people)
    def leave(self, name, to):
        self.attempt(annotate.leave, name, to=[to])

    @rule(pick=picks, splits=st.booleans())
    def adjudicate(self, pick, splits):
        self.on_round(pick, annotate.adjudicate, splits=splits)

    @rule(pick=picks)
    def close(self, pick):
        self.on_round(pick, annotate.close_round)

    @rule(pick=picks)
    def reopen(self, pick):
        self.on_round(pick, annotate.reopen_round)

    @rule(name=people, undo=st.booleans())
    def exclude(self, name, undo):
        self.attempt(annotate.exclude, name, undo=undo)

    @rule(pick=picks, name=people)
    def import_(self, pick, name):
        rng, round_name = random.Random(pick), self.rounds[pick % len(self.rounds)]
        posts = {post for post, _, _ in self.attempt(annotate.current_votes, round_name)}
        rows = [f"{post},{name},{rng.choice(LABELS)}\n" for post in sorted(posts)]
        file = self.root.with_name("import.csv")
        file.write_text("item,annotator,label\n" + "".join(rows), encoding="utf-8")
        self.attempt(annotate.import_votes, file, round_name)

    @rule(pick=picks)
    def release_and_forget(self, pick):
        version = self.release()
        project = open_project(self.root)
        if voted := sorted({row["item"] for row in exported_votes(project)}):
            erasure = workflow.plan_forgetting(project, [voted[pick % len(voted)]])
            for withdrawn in workflow.forget(project, erasure).withdrawn:
                if withdrawn.version == version:
                    check_release(project, withdrawn.replaced_by)

    def release(self):
        project = open_project(self.root)
        version = corpus.make_release(project, corpus.next_version(project)).version
        check_release(project, version)
        assert not any(state.stale for state in annotate.overview(project).rounds)
        return version

    def teardown(self):
        with self.scratch:
            self.reconnect()
            self.release()


@pytest.mark.slow
def test_every_release_equals_a_fresh_count(project, write_csv, invent):
    texts = invent(100)
    collect.import_posts(project, [write_csv("posts.csv", ["text"], zip(texts[:60]))])
    collect.filter_posts(project)
    labelled = [(text, LABELS[number % 2]) for number, text in enumerate(texts[60:])]
    corpus.import_corpus(project, write_csv("labelled.csv", ["text", "label"], labelled))
    Campaign.template = project.root
    run_state_machine_as_test(Campaign, settings=settings(max_examples=8, stateful_step_count=18))


@pytest.mark.slow
def test_the_tutorials_campaign_on_real_posts_with_mishaps(data, tmp_path):
    """HateM's posts, with simulated annotators who follow its labels nine times in ten."""
    with (data / "labelled" / "hatem.csv").open(encoding="utf-8-sig", newline="") as file:
        hatem = list(csv.reader(file))[1:]
    project = init_project(tmp_path / "my-corpus")
    collect.import_posts(project, [data / "labelled" / "hatem.csv"])
    collect.filter_posts(project)
    hateful = {" ".join(mask(text).split()) for text, label in hatem if label == "yes"}
    rng = random.Random(0)

    def person(accuracy):
        return lambda text: LABELS[(" ".join(text.split()) in hateful) == (rng.random() < accuracy)]

    def run(name, **accuracy):
        places = annotate.push_round(project, name).places
        for who, right in accuracy.items():
            fill(places[who][0], person(right))
        annotate.pull_round(project, name)
        annotate.close_round(project, name)
        return places

    annotate.new_gold_round(project, "gold", ["aminah", "boon"], size=130)
    run("gold", aminah=1, boon=0.97)
    annotate.new_phase(project, annotators=["ali", "mei", "siva", "zul"])
    run("training-1", ali=0.9, mei=0.9, siva=0.9, zul=0.55)
    assert "zul" not in annotate.choose_team(project)
    project = open_project(project.root)

    annotate.new_round(project, "round-1")
    late = run("round-1", ali=0.9, mei=0.9)["siva"][0]
    fill(late, person(0.9))
    annotate.pull_round(project, "round-1")
    assert workflow.status(project).rounds[-1].stale > 50

    annotate.new_round(project, "round-2", draw="keyword")
    first = run("round-2", ali=0.9, mei=0.9, siva=0.7)["siva"][0]
    fill(correction := shutil.copy(first, tmp_path), person(0.95))
    annotate.reopen_round(project, "round-2")
    assert annotate.pull_round(project, "round-2", [correction]).changed > 30
    votes = annotate.current_votes(project)

    workflow.backup(project, tmp_path / "backup.zip")
    project = workflow.restore(tmp_path / "backup.zip", tmp_path / "restored")
    annotate.pull_round(project, "round-2")
    assert annotate.current_votes(project) == votes

    corpus.make_release(project, "1.0.0")
    check_release(project, "1.0.0")
    (withdrawn,) = workflow.forget(
        project, workflow.plan_forgetting(project, [votes[0][0]])
    ).withdrawn
    card = check_release(project, withdrawn.replaced_by)
    for phrase in (
        "Agreement on 299 posts",
        "200 were drawn by keyword",
        "say nothing of how common hate is",
        "4 candidates were trained and tested on gold posts, and 3 of them",
        "Label against the rest",
        "2 experts labelled 130 posts independently",
        "On hidden gold",
        "## Apakah ucapan kebencian",
        r"\label{tab:qualification}",
    ):
        assert phrase in card
    assert "siva" not in card


def test_a_patch_keeps_its_place_and_counts_only_its_own_votes(finished, write):
    (post, *_), *_ = annotate.current_votes(finished)
    annotate.exclude(finished, "simulated-3")
    late = write("late.csv", "item,text,a,b\nq,yang ini lambat sampai,hate,non-hate\n")
    annotate.import_votes(finished, late, "late")
    corpus.make_release(finished, "1.0.1")
    workflow.forget(finished, workflow.plan_forgetting(finished, [post]))
    assert workflow.status(finished).releases == ["1.0.0.1", "1.0.2"]
    old, new = (corpus.open_release(finished, version).manifest for version in ("1.0.0.1", "1.0.2"))
    assert (old["agreement"]["items"], old["agreement"]["annotators"]) == (389, 3)
    assert (new["agreement"]["items"], [*new["exclusions"]]) == (390, ["annotator-3"])
    assert old["exclusions"] == {}


def test_a_release_counts_the_posts_that_it_lacks(finished, write, saring):
    late = write("late.csv", "item,text,a,b\nq,yang ini lambat sampai,hate,hate\n")
    annotate.import_votes(finished, late, "late")
    excluded = saring("-C", finished.root, "annotate", "exclude", "simulated-3")
    assert "Next: saring annotate close round-1" in excluded.out
    ties = sum(row.max() == 1 for row in first_votes(exported_votes(finished)))
    warnings = saring("-C", finished.root, "corpus", "release", "1.1.0").err
    assert f"Round round-1 leaves {ties} posts without a label" in warnings
    assert "Round late leaves 1 post without a label" in warnings
    assert f"In {390 - ties} of the majorities" in check_release(finished, "1.1.0")


def test_a_takedown_reaches_a_guideline_that_quotes_the_post(project, write_csv, invent):
    quoted, *texts = invent(41)
    collect.import_posts(project, [write_csv("q.csv", ["id", "text"], [("q", quoted)])])
    listed = write_csv("posts.csv", ["id", "text"], enumerate(texts))
    collect.import_posts(project, [listed])
    project.guideline.write_text(f"Contoh: {quoted}\n```\n<b>", encoding="utf-8")
    annotate.new_round(project, "r", annotators=["a", "b", "c"], posts=listed)
    for (path,) in annotate.push_round(project, "r").places.values():
        fill(path, lambda text: LABELS["bodoh" in text])
    annotate.pull_round(project, "r")
    annotate.close_round(project, "r")
    corpus.make_release(project, "1.0.0")
    assert f"````markdown\nContoh: {quoted}" in check_release(project, "1.0.0")
    workflow.forget(project, workflow.plan_forgetting(project, ["q"]))
    files = (path for path in project.releases.rglob("*") if path.is_file())
    assert not any(quoted.encode() in path.read_bytes() for path in files)
    assert "Contoh: [erased]" in check_release(project, "1.0.1")
