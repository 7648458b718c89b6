"""The general detectors, their student and `transfer`. It fills in tables of docs/results.md.

    SARING_DATA=... python benchmarks/general.py WORK_FOLDER [PATTERN...]

Models and runs stay in WORK_FOLDER, and the three shared stages in the user's cache.
"""

import os
import time
from dataclasses import asdict, replace
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import transformers
from common import (
    DOCS,
    TRAINING_LIBRARIES,
    arguments,
    data_file,
    fill_page,
    markdown,
    run_python,
    save,
    saved,
    texts_of,
)
from corpora import malay_posts, project_for
from sklearn.metrics import roc_auc_score

from saring import corpus, train
from saring.core import Project, init_project, open_project
from saring.core.config import read_toml
from saring.core.intervals import Estimate
from saring.core.reports import new_plot
from saring.train.data.job import texts_in
from saring.train.data.splits import splits_of
from saring.train.experiments import benchmark, compare
from saring.train.model.run import run_recipe

STUDENT = "general-abuse-student"
MODELS = ("ngram", "general-abuse", STUDENT, "general-hate")
# One stage serves both tests of `transfer`, so it has neither corpus, and no Malay at all.
WITHOUT = {"stage.without": ["soa", "hatem"]}
FUNCTIONS = {
    "Negated hate": ["negate_neg_nh"],
    "Harmless mentions of a group": ["ident_neutral_nh", "ident_pos_nh"],
    "Counter-speech": ["counter_quote_nh", "counter_ref_nh"],
    "Threats": ["threat_dir_h", "threat_norm_h"],
    "Slurs": ["slur_h"],
}
TWEETS, TURN = "raw/mixed-tweets.csv", 5000
SIZES, DRAWS = (50, 100, 200, 400, 800), 5


def on_public_sets(name: str, work: Path) -> dict[str, Any]:
    project = project_for("hatem-strict", work)
    if not (project.models / name).exists():
        if name == STUDENT:
            train.distil(project, "general-abuse", malay_posts(work))
        else:
            train.fit(project, name, release="1.0.0" if name == "ngram" else None)
    info = train.load_model(project, name).info
    source_splits = {"validation": info.validation.macro_f1, "test": info.test.macro_f1}
    return asdict(benchmark(project, name)) | {"own": source_splits}


def soa_project(work: Path) -> Project:
    if not (folder := work / "soa-ms").exists():
        corpus.fetch_corpus(init_project(folder), "soa-ms")
        corpus.make_release(open_project(folder), "1.0.0", as_given=True)
    return open_project(folder)


def learning_curves(work: Path) -> dict[str, Any]:
    """Of a size's labels, four fifths are trained on and the rest are its validation posts."""
    project = soa_project(work)
    whole = splits_of(corpus.open_release(project, "1.0.0"))
    recipes = [train.load_recipe("ngram"), train.load_recipe("transfer", settings=WITHOUT)]
    figures: dict[str, Any] = {}
    for recipe in recipes:
        for size, draw in [*((n, d) for n in SIZES for d in range(DRAWS)), (len(whole.train), 0)]:
            posts = Random(draw).sample(list(whole.train), size)
            # `ngram` has no use for validation posts, so it trains on all.
            held = size // 5 if recipe.stage.corpora else 0
            splits = replace(whole, train=posts[held:], validation=posts[: size // 5])
            with run_recipe(recipe, splits, project.cache) as run:
                scores = figures.setdefault(recipe.name, {}).setdefault(str(size), [])
                scores.append(round(run.test.scores.macro_f1 or 0, 4))
    return {"macro_f1": figures}


def on_hatem(work: Path) -> dict[str, Any]:
    """The first command, on an empty cache, is what a user waits for once the stage is there."""
    project = project_for("hatem-strict", work)
    command = ["train", "fit", "transfer", "--release", "1.0.0", "--replace"]
    cost = run_python(
        "-m", "saring.cli", "-C", project.root, *command, "--set", "without=soa,hatem"
    )
    recipes = ["ngram", train.load_recipe("transfer", settings=WITHOUT)]
    figures = asdict(compare(project, recipes, release="1.0.0", splits=5))
    return {key: figures[key] for key in ("protocol", "results", "tests")} | {
        "cost": cost._asdict()
    }


def on_group_mentions(work: Path) -> dict[str, Any]:
    """Real tweets that name a group. They helped to choose `general-hate`'s settings."""
    rows, tweets = read_toml(Path(__file__).with_name("group_mentions.toml")), texts_of(TWEETS)
    model = train.load_model(project_for("hatem-strict", work), "general-hate")
    truth = np.repeat([0, 1], [len(rows["harmless"]), len(rows["hate"])])
    scores = model.probabilities([tweets[row] for row in rows["harmless"] + rows["hate"]])
    flagged = np.array(model.labels_for(scores)) == "hate"
    return {
        "auc": round(roc_auc_score(truth, scores[:, 1]), 3),
        "harmless": {"posts": len(rows["harmless"]), "flagged": int(flagged[truth == 0].sum())},
        "hate": {"posts": len(rows["hate"]), "flagged": int(flagged[truth == 1].sum())},
    }


def student_speed(work: Path) -> dict[str, Any]:
    """Raw tweet to label, without loading. The two take turns, on new posts each time."""
    student = train.load_model(project_for("hatem-strict", work), STUDENT).label
    pipeline = transformers.pipeline("text-classification", "FacebookAI/xlm-roberta-base")
    runners = {"student": (student, TURN), "pipeline": (pipeline, 64)}
    texts = Random(0).sample(texts_in([malay_posts(work)]), 6 * TURN)
    seconds: dict[str, list[float]] = {name: [] for name in runners}
    for start in range(0, len(texts), TURN):
        for name, (run, posts) in runners.items():
            started = time.perf_counter()
            run(texts[start : start + posts])
            seconds[name].append((time.perf_counter() - started) / posts)
    # The first turn loads what each imports lazily.
    rates = {name: round(1 / np.mean(turns[1:]), 1) for name, turns in seconds.items()}
    return {"posts_a_second": rates, "ratio": round(rates["student"] / rates["pipeline"])}


def write_tables(results: dict[str, Any]) -> None:
    sets = [
        [f"`{name}`", *map(_macro_f1, results[name]["sets"].values())]
        for name in MODELS
        if name in results
    ]
    fill_page("public-sets", markdown(["Model", "SOA, Malay", "HateM", "SGHateCheck"], sets))
    if hate := results.get("general-hate"):
        kinds = [[kind, *_right(hate["functions"], names)] for kind, names in FUNCTIONS.items()]
        fill_page("functions", markdown(["SGHateCheck's cases", "Number", "Right"], kinds))
    if curves := results.get("curves"):
        _plot(curves["macro_f1"])


def _macro_f1(scores: dict[str, Any]) -> str:
    figure = Estimate(**scores["macro_f1"])
    return f"{figure} †" if scores["seen"] else str(figure)


def _right(functions: dict[str, Any], names: list[str]) -> tuple[int, str]:
    cases = [functions[name]["cases"] for name in names]
    shares = [functions[name]["accuracy"]["value"] for name in names]
    return sum(cases), f"{np.average(shares, weights=cases):.0%}"


def _plot(curves: dict[str, dict[str, list[float]]]) -> None:
    axes = new_plot(5, 3)
    for name, by_size in curves.items():
        sizes, scores = [*map(int, by_size)], by_size.values()
        axes.plot(sizes, [*map(np.mean, scores)], ".-", label=name)
        axes.fill_between(sizes, [*map(min, scores)], [*map(max, scores)], alpha=0.15)
        axes.set(xscale="log", xticks=sizes, xticklabels=sizes)
    axes.set(xlabel="Labelled posts", ylabel="Macro F1")
    axes.minorticks_off()
    axes.legend(frameon=False, loc="lower right")
    axes.figure.savefig(DOCS / "learning-curves.png", dpi=110)


OTHERS = {
    "mentions": on_group_mentions,
    "curves": learning_curves,
    "hatem": on_hatem,
    "speed": student_speed,
}


def main() -> None:
    work, wanted, _ = arguments(__doc__)
    os.environ["SARING_CORPORA"] = str(data_file("labelled"))
    for part in filter(wanted, [*MODELS, *OTHERS]):
        figures = OTHERS[part](work) if part in OTHERS else on_public_sets(part, work)
        save("general", figures, *TRAINING_LIBRARIES, part=part)
        write_tables(saved("general"))


if __name__ == "__main__":
    main()
