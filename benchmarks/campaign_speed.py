"""What the commands that end a campaign cost, at two sizes. Five minutes. Not on Windows."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from common import Cost, fill_page, markdown, run_python, save, texts_of, write_posts

SIZES = (5_000, 50_000)
COMMANDS = (
    ("annotate", "pull", "main"),
    ("annotate", "close", "main"),
    ("status",),
    ("corpus", "release", "1.0.0"),
    ("corpus", "audit", "1.0.0"),
)
ERROR_RATES = {"a": 0.05, "b": 0.1, "c": 0.15}


def prepare(folder: Path, posts: int) -> None:
    """Make a project with one round of every post, filled in but not yet pulled."""
    from openpyxl import load_workbook

    from saring import annotate, collect
    from saring.core import init_project

    tweets, project = texts_of("raw/mixed-tweets.csv"), init_project(folder)
    scored = zip(tweets, collect.malay_scores(tweets), strict=True)
    write_posts(
        file := folder / "posts.csv", posts, [text for text, score in scored if score > 0.9], 0.02
    )
    collect.import_posts(project, [file])
    collect.filter_posts(project)
    made = annotate.new_round(project, "main", posts=file, annotators=[*ERROR_RATES], push=True)
    for name, (path,) in made.places.items():
        rng, book = Random(name), load_workbook(path)
        for _key, text, label, _note in book["posts"].iter_rows(min_row=2):
            hateful = ("takut" in str(text.value).lower()) != (rng.random() < ERROR_RATES[name])
            book["posts"][label.coordinate] = "hate" if hateful else "non-hate"
        book.save(path)


def costs(posts: int) -> list[Cost]:
    with TemporaryDirectory() as folder:
        # Elsewhere, because a command's peak memory starts from that of this process.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(prepare, Path(folder), posts).result()
        return [run_python("-m", "saring.cli", "-C", folder, *command) for command in COMMANDS]


if __name__ == "__main__":
    figures = {
        " ".join(command[:2]): {
            "small_cpu_seconds": round(small.cpu_seconds, 1),
            "large_cpu_seconds": round(large.cpu_seconds, 1),
            "ratio": round(large.cpu_seconds / small.cpu_seconds, 1),
            "large_peak_mb": large.peak_mb,
        }
        for command, small, large in zip(COMMANDS, *map(costs, SIZES), strict=True)
    }
    save("campaign_speed", {"posts": SIZES, **figures}, "scikit-learn", "pyarrow")
    header = ["CPU seconds", *(f"{size:,} posts" for size in SIZES), "Ratio", f"MB at {SIZES[1]:,}"]
    fill_page(
        "campaign",
        markdown(header, ([f"`{name}`", *row.values()] for name, row in figures.items())),
    )
