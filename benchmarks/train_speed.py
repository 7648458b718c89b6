"""Our training loop against the transformers Trainer: multilingual MiniLM on HateM.

    SARING_DATA=... python benchmarks/train_speed.py [--steps 200] [--padded-steps 40]

The two loops alternate step by step, so that whatever else the machine does slows both alike.
Loading, tokenising, validating and saving are not timed. Both use batches of 16, fused AdamW at
2e-5 with linear decay, clipping at 1, float32, the text as given and at most 128 tokens. Padded
to 128, every step is the same work, so fewer of them are needed.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import transformers
from common import TRAINING_LIBRARIES, save, texts_of

from saring.train import load_recipe
from saring.train.data.job import Job
from saring.train.data.splits import Example
from saring.train.neural.batches import shuffled_batches
from saring.train.neural.loop import Trainer
from saring.train.neural.network import Network
from saring.train.neural.objectives import Classification

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BATCH = 16


def hatem() -> list[Example]:
    texts, labels = (texts_of("labelled/hatem.csv", column) for column in ("messages", "hate"))
    return [Example(str(n), text, int(labels[n] == "yes")) for n, text in enumerate(texts)]


def our_steps(posts: list[Example], scratch: Path) -> Iterator[None]:
    """Pauses when it is ready, and then after each step."""
    settings = {
        "encoder": ENCODER,
        "dense": [384],  # The size of the pooler in the peer's classifier.
        "dropout": 0.1,
        "batch_size": BATCH,
        "learning_rate": 2e-5,
        "decay": "linear",
        "clip": 1,
    }
    job = Job(load_recipe("xlm-roberta", settings=settings), 2, posts, [], [], scratch, scratch)
    network = Network.create(job, job.classes).train()
    objective = Classification(network, job, posts)
    with network.prepared(objective.train, [], scratch):
        trainer = Trainer(network, objective, job.recipe, scratch)
        yield
        for epoch in range(job.recipe.training.epochs):
            for batch in shuffled_batches(trainer.lengths, BATCH, 0, epoch):
                trainer.step(batch)
                yield


class Alternation(transformers.TrainerCallback):
    """A callback that takes one of our steps after each of the Trainer's, and keeps both clocks."""

    def __init__(self, ours: Iterator[None]) -> None:
        self.ours, self.our_seconds, self.their_seconds = ours, 0.0, 0.0

    def on_train_begin(self, *_: Any, **__: Any) -> None:
        self.handed_over = time.perf_counter()

    def on_step_end(self, *_: Any, **__: Any) -> None:
        started = time.perf_counter()
        self.their_seconds += started - self.handed_over
        next(self.ours)
        self.handed_over = time.perf_counter()
        self.our_seconds += self.handed_over - started


def race(posts: list[Example], padding: str, steps: int, scratch: Path) -> dict[str, float]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
    rows = [
        {**tokenizer(post.text, truncation=True, max_length=128), "label": post.label}
        for post in posts
    ]
    clocks = Alternation(our_steps(posts, scratch))
    next(clocks.ours)
    transformers.Trainer(
        transformers.AutoModelForSequenceClassification.from_pretrained(ENCODER),
        transformers.TrainingArguments(
            str(scratch),
            max_steps=steps,
            per_device_train_batch_size=BATCH,
            learning_rate=2e-5,
            use_cpu=True,
            save_strategy="no",
            logging_strategy="no",
        ),
        transformers.DataCollatorWithPadding(tokenizer, padding=padding, max_length=128),
        rows,
        callbacks=[clocks],
    ).train()
    return {
        "steps": steps,
        "saring_seconds": round(clocks.our_seconds, 1),
        "trainer_seconds": round(clocks.their_seconds, 1),
        "times_as_fast": round(clocks.their_seconds / clocks.our_seconds, 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--padded-steps", type=int, default=40)
    given = parser.parse_args()
    transformers.logging.set_verbosity_error()
    with tempfile.TemporaryDirectory() as scratch:
        races = {
            "padded_to_128": race(hatem(), "max_length", given.padded_steps, Path(scratch)),
            "dynamic_padding": race(hatem(), "longest", given.steps, Path(scratch)),
        }
    save("train_speed", {"encoder": ENCODER, "batch_size": BATCH, **races}, *TRAINING_LIBRARIES)


if __name__ == "__main__":
    main()
