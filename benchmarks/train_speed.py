"""Our training loop against the transformers Trainer: multilingual MiniLM on HateM.

    SARING_DATA=... python benchmarks/train_speed.py [--steps 70] [--rounds 3]

The loops take turns, each from a fresh model. Only the steps are timed: not loading, tokenising,
validating or saving. All use batches of 16, fused AdamW at 2e-5 with linear decay, clipping at 1,
float32, the text as given and at most 128 tokens.
"""

import argparse
import csv
import os
import tempfile
import time
from functools import partial
from pathlib import Path

import transformers
from train_results import save

from saring.train import load_recipe
from saring.train.data import Example
from saring.train.detectors import Job
from saring.train.neural.batches import shuffled_batches
from saring.train.neural.loop import Trainer
from saring.train.neural.network import Network

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BATCH = 16


def ours(posts: list[Example], steps: int, seed: int, scratch: Path) -> float:
    settings = {
        "encoder": ENCODER,
        "dense": [384],  # The size of the pooler in the peer's classifier.
        "dropout": 0.1,
        "batch_size": BATCH,
        "learning_rate": 2e-5,
        "decay": "linear",
        "clip": 1,
        "max_steps": steps,
        "seed": seed,
    }
    job = Job(load_recipe("xlm-roberta", settings=settings), 2, posts, [], [], scratch, scratch)
    network = Network.create(job).train()
    train = network.tokenize([post.text for post in posts])
    started = time.perf_counter()
    with network.prepared(train, [], scratch):
        trainer = Trainer(network, job, train, [])
        for batch in shuffled_batches(trainer.lengths, BATCH, seed, 1)[:steps]:
            trainer.step(batch)
    return time.perf_counter() - started


def peer(posts: list[Example], steps: int, seed: int, scratch: Path, *, padding: str) -> float:
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
    rows = [
        {**tokenizer(post.text, truncation=True, max_length=128), "label": post.label}
        for post in posts
    ]
    trainer = transformers.Trainer(
        transformers.AutoModelForSequenceClassification.from_pretrained(ENCODER),
        transformers.TrainingArguments(
            str(scratch),
            max_steps=steps,
            per_device_train_batch_size=BATCH,
            learning_rate=2e-5,
            seed=seed,
            use_cpu=True,
            save_strategy="no",
            logging_strategy="no",
            disable_tqdm=True,
        ),
        transformers.DataCollatorWithPadding(tokenizer, padding=padding, max_length=128),
        rows,
    )
    started = time.perf_counter()
    trainer.train()
    return time.perf_counter() - started


LOOPS = {
    "saring": ours,
    "Trainer, padded to 128": partial(peer, padding="max_length"),
    "Trainer, dynamic padding": partial(peer, padding="longest"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=70)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    transformers.logging.set_verbosity_error()
    file = Path(os.environ["SARING_DATA"]) / "labelled" / "hatem.csv"
    with file.open(encoding="utf-8", newline="") as lines:
        rows = enumerate(csv.DictReader(lines))
        posts = [Example(str(n), row["messages"], int(row["hate"] == "yes")) for n, row in rows]
    seconds: dict[str, list[float]] = {name: [] for name in LOOPS}
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(given.rounds):
            for name, loop in LOOPS.items():
                seconds[name].append(round(loop(posts, given.steps, seed, Path(scratch)), 2))
                print(f"{name}: {seconds[name][-1]} s", flush=True)
    loops = {
        name: {
            "seconds": times,
            "posts_per_second": round(BATCH * given.steps * given.rounds / sum(times), 1),
            "times_slower": round(sum(times) / sum(seconds["saring"]), 2),
        }
        for name, times in seconds.items()
    }
    save("speed", {"encoder": ENCODER, **vars(given), "batch_size": BATCH, "loops": loops})


if __name__ == "__main__":
    main()
