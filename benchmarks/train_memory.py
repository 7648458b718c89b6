"""Peak memory while fine-tuning a base-size encoder on the worst batches: 32 posts of 128 tokens.

    SARING_DATA=... python benchmarks/train_memory.py

XLM-RoBERTa has the largest vocabulary of our recipes. Each post here is ten of HateM's joined.
Two epochs of one step, so that the optimiser, the best weights and a checkpoint are all held.
"""

import tempfile
from pathlib import Path

from common import TRAINING_LIBRARIES, peak_gigabytes, save, texts_of

from saring.train import load_recipe
from saring.train.data.splits import Example, Origin, Splits, label_question
from saring.train.model.run import run_recipe


def main() -> None:
    texts = texts_of("labelled/hatem.csv", "messages")
    posts = [Example(str(n), " ".join(texts[10 * n : 10 * n + 10]), n % 2) for n in range(40)]
    splits = Splits(label_question("ab"), posts[:32], posts[32:36], posts[36:], Origin("", ""))
    recipe = load_recipe("xlm-roberta", settings={"batch_size": 32, "epochs": 2})
    with tempfile.TemporaryDirectory() as cache, run_recipe(recipe, splits, Path(cache)) as run:
        run.detector.save(Path(cache))
    facts = {"encoder": recipe.transformer.name, "batch_size": 32, "tokens": recipe.max_tokens}
    save("train_memory", facts | {"peak_memory_gb": peak_gigabytes()}, *TRAINING_LIBRARIES)


if __name__ == "__main__":
    main()
