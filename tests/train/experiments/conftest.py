import shutil
from random import Random

import pytest

from saring import corpus
from saring.core import init_project, open_project
from saring.core.tables import write_table


@pytest.fixture(scope="session")
def noisy_once(tmp_path_factory, invent):
    project = init_project(tmp_path_factory.mktemp("noisy"))
    rng = Random(0)
    texts = invent(180)
    texts += [f"{text} weh" for text in texts[:20]]
    rows = [
        {"text": text, "label": "hate" if ("bodoh" in text) != (rng.random() < 0.1) else "non-hate"}
        for text in texts
    ]
    write_table(project.root / "corpus.csv", ["text", "label"], rows)
    corpus.import_corpus(project, project.root / "corpus.csv")
    corpus.make_release(project, "1.0.0")
    return project


@pytest.fixture
def noisy(noisy_once, tmp_path):
    """Release 1.0.0 of 200 posts, in which "bodoh" means hate nine times in ten."""
    return open_project(shutil.copytree(noisy_once.root, tmp_path / "noisy"))


@pytest.fixture
def variant(write):
    """variant(name, toml) is the file of an n-gram recipe with those changes."""
    return lambda name, changes: write(f"{name}.toml", f'base = "ngram"\n[ngram]\n{changes}\n')
