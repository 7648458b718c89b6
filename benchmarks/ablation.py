"""Each idea for `best`, one at a time, on validation posts only.

SARING_DATA=... python benchmarks/ablation.py WORK_FOLDER [PATTERN...] [--jobs N]
"""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from common import TRAINING_LIBRARIES, arguments, markdown, save, saved
from corpora import MINILM, SECTIONS, indonesian, malay_posts, project_for

from saring import corpus, train
from saring.core import Project
from saring.train.data.splits import resamples
from saring.train.experiments.results import mean_of, scores_of
from saring.train.experiments.trials import Trial, TrialResult, run_trials

STRICT = SECTIONS["hatem-strict"].settings
ADAPTING = {"trim": True, "max_steps": 100}


@dataclass(frozen=True)
class Base:
    recipe: str
    splits: int
    settings: dict[str, Any] = field(default_factory=dict)


BASES = {
    "ngram": Base("ngram", 10),
    "best": Base("best", 5),
    "text-cnn": Base("text-cnn", 3, {"epochs": 4}),
    "frozen": Base("best", 5, {"detector": "classical", "channels": [{"head": "mean"}]}),
    "tuned": Base(
        "xlm-roberta",
        1,
        {"encoder": MINILM, "head": "mean", "epochs": 1, "warm_up": 0.1, "decay": "linear"}
        | {"class_weights": True, "trim": True, "tuned_layers": 3},
    ),
}


def changes(work: Path) -> dict[str, dict[str, Any]]:
    """By "base/what is changed"."""
    slang = ["disguises", "stretches", "short-forms"]
    *start, last = STRICT["cleaning"]
    return {
        "ngram/slang spelt out": {"cleaning": [*start, *slang, last]},
        "ngram/suspect labels at 0.3": {"suspect_weight": 0.3},
        "ngram/Indonesian at 0.3": indonesian(),
        "ngram/the lexicon in its place": {"detector": "lexicon"},
        "text-cnn/label smoothing 0.2": {"label_smoothing": 0.2},
        "text-cnn/robust loss, q 0.7": {"robust_q": 0.7},
        "text-cnn/suspect labels at 0.3": {"suspect_weight": 0.3},
        "text-cnn/weights averaged": {"average": 0.99},
        "text-cnn/Indonesian as a first stage": indonesian() | {"first_epochs": 1},
        "frozen/vocabulary not trimmed": {"trim": False},
        "frozen/adapted": {"encoder": work / "hatem-strict" / "encoders" / "adapted"},
        "tuned/all layers": {"tuned_layers": 0},
        "best/without XLM-RoBERTa": {"channels": [{"encoder": MINILM, "head": "mean"}]},
        "best/without either encoder": {"channels": [{"encoder": "fasttext"}]},
        "best/suspect labels at 0.3": {"suspect_weight": 0.3},
        "best/unlabelled posts": {"unlabelled": [malay_posts(work)]},
        "best/Indonesian at 0.3": indonesian(),
    }


def on_validation(project: Project, base: Base, change: dict[str, Any], jobs: int) -> list[float]:
    recipe = train.load_recipe(base.recipe, settings=STRICT | base.settings | change)
    parts = resamples(corpus.open_release(project, "1.0.0"), base.splits, None, grouped=True)
    trials = [Trial(replace(recipe, seed=number), splits) for number, splits in enumerate(parts)]
    scores = []
    for outcome, splits in zip(run_trials(project, trials, jobs=jobs), parts, strict=True):
        if not isinstance(outcome, TrialResult):
            raise SystemExit(outcome)
        scores.append(scores_of(outcome, splits, "validation").macro_f1 or 0)
    return scores


def adapt(project: Project, work: Path) -> None:
    if not (project.encoders / "adapted").exists():
        encoder = train.load_recipe("best").transformer.name
        posts = [malay_posts(work)]
        done = train.adapt(project, encoder, release="1.0.0", unlabelled=posts, settings=ADAPTING)
        save("ablation", asdict(done) | {"folder": None}, *TRAINING_LIBRARIES, part="adaptation")


def table(keys: list[str], results: dict[str, Any]) -> str:
    rows = []
    for key in (key for key in keys if key in results):
        name, change = key.split("/")
        cells: list[object] = [f"`{name}`", change, BASES[name].splits]
        before, after = results[key]["before"], results[key]["after"]
        gain = mean_of([b - a for a, b in zip(before, after, strict=True)], 1 / 8, lowest=-1)
        interval = "" if gain.low is None else f" [{gain.low:+.3f}, {gain.high:+.3f}]"
        rows.append(
            [*cells, f"{fmean(before):.3f}", f"{fmean(after):.3f}", f"{gain.value:+.3f}{interval}"]
        )
    return markdown(["From", "Change", "Splits", "Before", "After", "Gain"], rows)


def main() -> None:
    work, wanted, jobs = arguments(__doc__)
    project, tried = project_for("hatem-strict", work), changes(work)
    for key, change in tried.items():
        if wanted(key):
            if key == "frozen/adapted":
                adapt(project, work)
            base = BASES[key.split("/")[0]]
            before, after = (on_validation(project, base, keys, jobs) for keys in ({}, change))
            save("ablation", {"before": before, "after": after}, *TRAINING_LIBRARIES, part=key)
    print(table(list(tried), saved("ablation")))


if __name__ == "__main__":
    main()
