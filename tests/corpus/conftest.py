import pytest

from saring import corpus


@pytest.fixture
def add(project, write_csv):
    """add(rows) imports (id, text, label) rows as a labelled file of their own."""
    names = (f"labelled-{number}.csv" for number in range(99))

    def import_rows(rows, header=("id", "text", "label")):
        return corpus.import_corpus(project, write_csv(next(names), header, rows))

    return import_rows


@pytest.fixture
def labelled(invent):
    """labelled(n) gives n rows, of which every third is hate. The ids start with `prefix`."""

    def rows(count, prefix="p"):
        texts = enumerate(invent(count, seed=prefix))
        return [(f"{prefix}{n}", text, "non-hate" if n % 3 else "hate") for n, text in texts]

    return rows


@pytest.fixture
def release(project):
    """release(version) makes one, and returns its rows by id."""

    def make(version, on=project, **options):
        corpus.make_release(on, version, **options)
        return {row["id"]: row for row in corpus.open_release(on, version).records()}

    return make
