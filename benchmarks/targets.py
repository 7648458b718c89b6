"""A target detector on HateXplain, from votes to scores. It fills in a table of docs/results.md."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from common import data_file, fill_page, markdown, run_python, save

from saring import train
from saring.core.tables import read_table
from saring.train.metrics import Scores


def trained(root: Path) -> train.ModelInfo:
    file = data_file("votes/hatexplain-long.csv")
    cells = (row.cells["target"] for row in read_table(file).rows)
    groups = ",".join(sorted({name.strip() for cell in cells for name in cell.split(";") if name}))
    run_python("-m", "saring.cli", "init", root, "--labels", "normal,offensive,hatespeech")
    saring = partial(run_python, "-m", "saring.cli", "-C", root)
    saring("annotate", "question", "add", "target", "--kind", "multi", "--options", groups)
    saring("annotate", "import", file, "--round", "votes")
    saring("annotate", "close", "votes")
    saring("corpus", "release", "1.0.0")
    saring("train", "fit", "ngram", "--release", "1.0.0", "--question", "target")
    return train.load_model(None, root / "models/ngram-target").info


def table(scores: Scores) -> str:
    intervals = scores.intervals()
    common = sorted((row for row in scores.labels if row.posts >= 10), key=lambda row: -row.posts)
    rows = [[row.label, row.posts, intervals.labels[row.label]["f1"]] for row in common]
    rows.append(["**Macro average**", scores.posts, intervals.macro_f1])
    return markdown(["Group", "Test posts", "F1"], rows)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        info = trained(Path(folder) / "hatexplain")
    scores = info.test.intervals()
    figures = {
        "training_posts": info.training_posts,
        "macro_f1": asdict(scores.macro_f1),
        "f1": {
            row.label: asdict(scores.labels[row.label]["f1"])
            for row in info.test.labels
            if row.posts
        },
    }
    save("targets", figures, "scikit-learn")
    fill_page("targets", table(info.test))
