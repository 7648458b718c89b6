"""What cannot work, or would have no effect, is refused before any training."""

import pytest

from saring import corpus, workflow

SWEEP, AUGMENT = "sweep ngram --release 1.0.0", "augment ngram --release 1.0.0 --splits 2"
REFUSED = {
    "recipes --set c=2": "name it",
    "evaluate ngram posts.csv --split test": "scored whole",
    "evaluate ngram --text-column a": "--text-column names a column",
    "evaluate ngram --label-column a": "--label-column names a column",
    "evaluate ngram --mistakes -1": "0 or more",
    f"{AUGMENT} --text-column a": "--text-column describes",
    f"{AUGMENT} --label-column a": "--label-column describes",
    f"{AUGMENT} --map a=hate": "--map describes",
    f"{AUGMENT} --threshold 0.9": "for borrowing",
    f"{AUGMENT} --outside posts.csv --method add --threshold 0.9": "for borrowing",
    f"{AUGMENT} --outside posts.csv --method shuffle": "Only borrow and add",
    f"{SWEEP} --try c=1,2 --set c=3": "overrule",
    f"{SWEEP} --try c=1,2 --try training.epochs=1,2": "--try training.epochs gives the same",
    f"{SWEEP} --try outside=posts.csv --output posts.csv": "would replace posts.csv",
}
OUTPUTS = {
    "out.doc": "cannot write",
    "folder.csv": "is a folder",
    "posts.csv/out.csv": "no folder",
    "releases/1.0.0/data/test-00000-of-00001.parquet": "must not change",
    "posts.csv --set outside=posts.csv": "would replace posts.csv",
}
for command in (f"{SWEEP} --try c=1,2", AUGMENT):
    REFUSED |= {f"{command} --output {output}": cause for output, cause in OUTPUTS.items()}


@pytest.fixture
def run_train(noisy, saring, monkeypatch):
    monkeypatch.chdir(noisy.root)
    (noisy.root / "posts.csv").write_text("text,label\nbodoh,hate\n", encoding="utf-8")
    (noisy.root / "folder.csv").mkdir()
    return lambda command: saring("train", *command.split())


@pytest.mark.parametrize(("command", "cause"), REFUSED.items())
def test_it_is_refused_with_its_cause(noisy, run_train, command, cause):
    assert cause in run_train(command).error
    assert not noisy.experiments.exists()


@pytest.mark.parametrize("key", ["frozen", "focal_gamma", "dropout", "calibrate", "encoder"])
def test_adapt_refuses_a_setting_that_only_a_detector_uses(torch, run_train, key):
    value = "0.5" if key in ("focal_gamma", "dropout") else "true"
    assert (
        "Adapting does not use" in run_train(f"adapt x --release 1.0.0 --set {key}={value}").error
    )


def test_a_key_that_is_tried_twice_has_all_its_values(run_train):
    tried = run_train(f"{SWEEP} --try c=1 --try c=2 --json").json["tried"]
    assert sorted(choice["settings"]["c"] for choice in tried) == [1, 2]


def test_forget_knows_of_the_added_rows(noisy, run_train):
    assert run_train(f"{AUGMENT} --method duplicate --output added.csv").status == 0
    post = corpus.open_release(noisy, "1.0.0").records("train")[0]
    assert "added.csv" in str(workflow.plan_forgetting(noisy, [post["id"]]).elsewhere)
