"""Posts labelled in a second, from raw text, beside the transformers `pipeline`.

    SARING_DATA=... python benchmarks/predict_speed.py WORK_FOLDER

The base-size detector is XLM-RoBERTa with its top two layers tuned on HateM for one epoch. The
pipeline gets the same twelve layers under an untrained head, which costs the same. The runners
alternate on the same posts, and loading is not timed.
"""

import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from random import Random

import transformers
from common import save
from corpora import malay_posts, project_for

from saring import train
from saring.cli.output import show_progress
from saring.core import progress
from saring.train.data.job import texts_in

ENCODER = "FacebookAI/xlm-roberta-base"
BASE = {"tuned_layers": 2, "epochs": 1, "head": "mean", "class_weights": True, "warm_up": 0.1}
BATCH_SIZES = (4, 8, 16)
REPEATS, POSTS = 3, 64
# `fast` gets more posts at a time, or it would be over before the clock could tell.
FAST_POSTS = 5000


def main(work: Path) -> None:
    progress.display.set(show_progress)
    project = project_for("hatem-strict", work)
    for name in ("ngram", "best", "fast"):
        if not (project.models / f"plain-{name}").exists():
            train.fit(project, name, release="1.0.0", name=f"plain-{name}")
    if not (project.models / "base").exists():
        train.fit(project, "xlm-roberta", release="1.0.0", name="base", settings=BASE)
    for int8, name in ((False, "base-onnx"), (True, "base-int8")):
        if not (project.models / name).exists():
            train.export(project, "base", int8=int8)
    names = ("base", "base-onnx", "base-int8", "plain-best", "plain-fast")
    models = {name.removeprefix("plain-"): train.load_model(project, name) for name in names}
    pipeline = transformers.pipeline("text-classification", ENCODER)
    runners: dict[str, Callable[[list[str]], object]] = {
        "pipeline": pipeline,
        **{f"pipeline, batch {size}": partial(pipeline, batch_size=size) for size in BATCH_SIZES},
        **{name: model.label for name, model in models.items()},
    }
    texts = Random(0).sample(texts_in([malay_posts(work)]), REPEATS * FAST_POSTS)
    seconds, posts = Counter(), Counter()
    for run in runners.values():
        run(texts[-4:])
    for start in progress.track(range(0, len(texts), FAST_POSTS), "Repeats"):
        for name, run in runners.items():
            batch = texts[start : start + (FAST_POSTS if name == "fast" else POSTS)]
            started = time.perf_counter()
            run(batch)
            seconds[name] += time.perf_counter() - started
            posts[name] += len(batch)
    rates = {name: posts[name] / seconds[name] for name in runners}
    tuned = max(rate for name, rate in rates.items() if name.startswith("pipeline"))
    figures = {
        name: {
            "posts": posts[name],
            "posts_a_second": round(rate, 1),
            "times_default_pipeline": round(rate / rates["pipeline"], 2),
            "times_best_pipeline": round(rate / tuned, 2),
        }
        for name, rate in rates.items()
    }
    for name, info in ((name, model.info) for name, model in models.items()):
        megabytes = sum((info.folder / file).stat().st_size for file in info.files) / 1e6
        figures[name] |= {"megabytes": round(megabytes), "test_macro_f1": info.test.macro_f1}
        figures[name] |= {"export": asdict(info.export)} if info.export else {}
    save("predict_speed", figures, "torch", "transformers", "onnxruntime")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
