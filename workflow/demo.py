"""The whole chain on invented posts with simulated annotators: no server, account or download."""

from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from .. import annotate, collect, corpus, train
from ..core import InputError, Project, Tabular, init_project
from ..core.config import read_toml
from ..core.progress import task
from ..core.project import PathLike
from ..core.tables import write_table

NOTICE = (
    "The posts are invented and the annotators are simulated, so these figures say nothing about "
    "real hate speech."
)
_POSTS = 400
_ROUND, _VERSION = "round-1", "1.0.0"
_ERROR_RATES = {"simulated-1": 0.04, "simulated-2": 0.07, "simulated-3": 0.12}


@dataclass(frozen=True)
class Demo(Tabular):
    """The project that the demo made, and its figures."""

    project: Path
    notice: str
    posts: collect.Funnel
    votes: int
    fleiss_kappa: annotate.Estimate
    report: Path
    rows: dict[str, int]
    test: train.Scores
    predictions: Path


def demo(folder: PathLike = "saring-demo") -> Demo:
    """Make a project in `folder`, which must be new or empty, and take it through every stage."""
    root = Path(folder)
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise InputError(f"{root} is not empty: name a new folder, as in `saring demo DIR`.")
    rng = Random(0)
    truth = _invent(rng)
    with task("Running the demo", total=4) as advance:
        project = init_project(root).with_setting("annotation.annotators", list(_ERROR_RATES))
        project = project.with_setting("dataset.title", "Invented posts with simulated votes")
        source = project.root / "invented-posts.csv"
        write_table(source, ["text"], ({"text": text} for text in [*truth, *list(truth)[:5]]))
        collect.import_posts(project, [source])
        posts = collect.filter_posts(project)
        advance(1)

        annotate.new_round(project, _ROUND, size=posts.kept)
        for name, (workbook,) in annotate.push_round(project, _ROUND).places.items():
            _simulate(Path(workbook), truth, _ERROR_RATES[name], rng)
        votes = annotate.pull_round(project, _ROUND).added
        kappa = annotate.agreement(project, _ROUND).fleiss_kappa
        report = annotate.close_round(project, _ROUND).report
        advance(1)

        rows = corpus.make_release(project, _VERSION).rows
        advance(1)

        model = train.fit(project, "ngram", release=_VERSION)
        output = project.root / "predictions.csv"
        train.predict(project, model.name, source, output=output)
        advance(1)
    assert model.test  # Only an imported model has none.
    return Demo(project.root, NOTICE, posts, votes, kappa, report, rows, model.test, output)


def add_web_round(project: Project) -> str:
    """Give the demo a round of further invented posts, for "you" on the web page, and name it."""
    source = project.root / "more-invented-posts.csv"
    write_table(source, ["text"], ({"text": text} for text in [*_invent(Random(1))][:30]))
    collect.import_posts(project, [source])
    collect.filter_posts(project)
    alone = replace(project.settings.annotation, votes_per_post=1)
    project = replace(project, settings=replace(project.settings, annotation=alone))
    return annotate.new_round(project, "try-it", size=20, annotators=["you"], via="web").round


def _invent(rng: Random) -> dict[str, bool]:
    """Posts, each with whether it was made to be hateful."""
    parts = read_toml(Path(__file__).with_name("invented.toml"))
    posts: dict[str, bool] = {}
    while len(posts) < _POSTS:
        hateful = rng.random() < 0.4
        middle = rng.choice(parts["hateful" if hateful else "harmless"])
        middle = middle.format(group=rng.choice(parts["groups"]))
        posts[f"{rng.choice(parts['openers'])}, {middle}, {rng.choice(parts['closers'])}"] = hateful
    return posts | dict.fromkeys(parts["noise"], False)


def _simulate(workbook: Path, truth: dict[str, bool], error_rate: float, rng: Random) -> None:
    from openpyxl import load_workbook

    book = load_workbook(workbook)
    for _key, text, label, _note in book["posts"].iter_rows(min_row=2):
        hateful = truth[str(text.value)] != (rng.random() < error_rate)
        book["posts"][label.coordinate] = "hate" if hateful else "non-hate"
    book.save(workbook)
