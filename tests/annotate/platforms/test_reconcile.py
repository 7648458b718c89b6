"""A correction stays corrected, whatever becomes of the files and their times."""

import os
import shutil
from collections import Counter
from pathlib import Path

import pytest

from saring import annotate, workflow
from saring.core import InputError


def hate(_text):
    return "hate"


def harmless(_text):
    return "non-hate"


def labels(project):
    return Counter(label for _, _, label in annotate.current_votes(project))


@pytest.fixture
def corrected(stocked, pushed, fill, tmp_path):
    """Ali's copy in the folder says hate; the correction, pulled by path, says non-hate."""
    fill(pushed["ali"], hate)
    annotate.pull_round(stocked, "r1")
    pulled = annotate.pull_round(
        stocked, "r1", [fill(pushed["ali"], harmless, tmp_path / "r1-ali.xlsx")]
    )
    assert pulled.changed_rows == {"r1-ali.xlsx": list(range(2, 14))}
    return stocked


def test_the_old_copy_is_saved_again(corrected, pushed, fill, caplog):
    fill(pushed["ali"], lambda _: "HATE")
    assert annotate.pull_round(corrected, "r1").held_back == 12
    assert labels(corrected) == {"non-hate": 12}
    assert "corrected since" in caplog.text


def test_the_old_copy_outlasts_a_takedown_and_a_restore(corrected, tmp_path):
    (post, *_), *_ = annotate.current_votes(corrected)
    workflow.forget(corrected, workflow.plan_forgetting(corrected, [post]))
    workflow.backup(corrected, tmp_path / "backup.zip")
    restored = workflow.restore(tmp_path / "backup.zip", tmp_path / "restored")
    annotate.pull_round(restored, "r1")
    assert labels(restored) == {"non-hate": 11}


def test_naming_the_old_copy_goes_back_to_it(corrected, pushed):
    assert annotate.pull_round(corrected, "r1", [pushed["ali"]]).changed == 12
    assert labels(corrected) == {"hate": 12}


def test_naming_both_copies_changes_nothing(corrected, pushed, tmp_path):
    both = [tmp_path / "r1-ali.xlsx", pushed["ali"]]
    assert annotate.pull_round(corrected, "r1", both).changed == 0


def test_work_that_goes_on_in_the_old_copy_adds_but_does_not_undo(stocked, pushed, fill, tmp_path):
    def begun(label):
        return lambda text: label if "gila" in text else None

    fill(pushed["ali"], begun("hate"))
    done = annotate.pull_round(stocked, "r1").added
    annotate.pull_round(
        stocked, "r1", [fill(pushed["ali"], begun("non-hate"), tmp_path / "b.xlsx")]
    )
    fill(pushed["ali"], hate)
    annotate.pull_round(stocked, "r1")
    assert labels(stocked) == {"non-hate": done, "hate": 12 - done}


def test_a_person_may_change_their_mind_twice_in_one_file(stocked, pushed, fill, truth):
    for answer in (hate, harmless, truth):
        fill(pushed["ali"], answer)
        assert annotate.pull_round(stocked, "r1").held_back == 0
    now = labels(stocked)
    assert len(now) == 2
    fill(pushed["ali"], hate)  # the first copy comes again, over the last
    assert annotate.pull_round(stocked, "r1").changed == 0


def test_a_copy_that_was_never_read_does_not_undo_the_named_one(stocked, pushed, fill, tmp_path):
    fill(pushed["ali"], hate)
    annotate.pull_round(stocked, "r1", [fill(pushed["ali"], harmless, tmp_path / "new.xlsx")])
    annotate.pull_round(stocked, "r1")
    assert labels(stocked) == {"non-hate": 12}


def test_two_unread_copies_that_disagree_are_asked_about(stocked, pushed, fill, saring):
    second = fill(pushed["ali"], harmless, Path(pushed["ali"]).with_name("r1-ali (1).xlsx"))
    fill(pushed["ali"], hate)
    fill(pushed["mei"], hate)
    ran = saring("-C", stocked.root, "annotate", "pull", "r1")
    assert (ran.status, labels(stocked)) == (1, {"hate": 12})
    assert "r1-ali (1).xlsx and r1-ali.xlsx are both new and disagree" in ran.err
    annotate.pull_round(stocked, "r1", [second])
    assert annotate.pull_round(stocked, "r1").refused == []
    assert labels(stocked) == {"hate": 12, "non-hate": 12}


@pytest.mark.parametrize("time", [0, 2**31])
def test_the_fuller_copy_is_the_later(stocked, pushed, fill, time):
    monday = Path(pushed["ali"]).with_name("z-monday.xlsx")
    fill(pushed["ali"], lambda text: "hate" if "gila" in text else None, monday)
    fill(pushed["ali"], harmless)
    os.utime(monday, (time, time))
    for _ in range(2):
        annotate.pull_round(stocked, "r1")
        assert labels(stocked) == {"non-hate": 12}


def test_a_half_done_copy_that_comes_late_changes_nothing(stocked, pushed, fill, tmp_path, caplog):
    monday = fill(pushed["ali"], lambda t: "hate" if "gila" in t else None, tmp_path / "mon.xlsx")
    annotate.pull_round(stocked, "r1", [fill(pushed["ali"], harmless, tmp_path / "fri.xlsx")])
    late = annotate.pull_round(stocked, "r1", [monday])
    assert late.changed == 0 < late.held_back
    assert "mon.xlsx" in caplog.text and "older copy" in caplog.text


def test_an_old_note_does_not_come_back(stocked, pushed, fill, query):
    fill(pushed["ali"], lambda _: ("hate", "dulu"))
    annotate.pull_round(stocked, "r1")
    shutil.copy(pushed["ali"], Path(pushed["ali"]).with_name("z.xlsx"))
    fill(pushed["ali"], lambda _: ("hate", "kini"))
    assert [annotate.pull_round(stocked, "r1").notes for _ in range(2)] == [12, 0]
    assert query(stocked, "SELECT note FROM votes ORDER BY id DESC LIMIT 1") == [("kini",)]


def test_imported_votes_again_do_not_undo_a_correction(stocked, write, query):
    form = "item,annotator,label\np1,ali,non-hate\np1,ali,hate\n"
    for _ in range(2):
        annotate.import_votes(stocked, write("form.csv", form), "r")
    assert query(stocked, "SELECT answer FROM votes") == [("non-hate",), ("hate",)]
    annotate.import_votes(stocked, write("fix.csv", "item,annotator,label\np1,ali,non-hate\n"), "r")
    again = annotate.import_votes(stocked, write("form (1).csv", form + "p2,ali,hate\n"), "r")
    assert (again.added, again.held_back, again.changed) == (1, 1, 0)


def test_pulling_one_persons_answers(stocked, pushed, fill):
    fill(pushed["ali"], hate)
    fill(pushed["mei"], hate)
    assert annotate.pull_round(stocked, "r1", annotator="Mei").waiting == {"ali": 12, "siva": 12}
    with pytest.raises(InputError, match="did you mean 'mei'"):
        annotate.pull_round(stocked, "r1", annotator="mey")
