import shutil
import threading
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from saring import corpus
from saring.core import InputError, ServerError, open_project

FILE = "Messages,Hate\nkau bodoh,yes\nkau bodoh,no\nhello there,No\n,yes\n"


@pytest.fixture
def mirror(tmp_path):
    """A loopback stand-in for GitHub: (its address, the folder that it serves)."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", folder
        server.shutdown()


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("SARING_CACHE", str(tmp_path / "cache"))


def serve(folder, name, content):
    path = folder / corpus.known_corpora()[name].path
    path.parent.mkdir(parents=True)
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("name", "file", "labels"),
    [
        ("hatem", "hatem.csv", {"non-hate": 3002, "hate": 1890}),
        ("davidson", "davidson.csv", {"neither": 4163, "offensive": 19190, "hate": 1430}),
        ("l-hsab", "l-hsab.tsv", {"normal": 3650, "abusive": 1728, "hate": 468}),
        ("t-hsab", "t-hsab.xlsx", {"normal": 3820, "abusive": 1126, "hate": 1078}),
    ],
)
def test_each_known_corpus_downloads_under_its_right_names(
    data, project, mirror, name, file, labels
):
    address, folder = mirror
    serve(folder, name, (data / "labelled" / file).read_bytes())
    fetched = corpus.fetch_corpus(project, name, mirror=address)
    assert (fetched.labels, fetched.added) == (labels, sum(labels.values()))
    project = open_project(project.root)
    assert project.settings.labels == tuple(labels)
    assert corpus.fetch_corpus(project, name, file=data / "labelled" / file).added == 0


@pytest.mark.parametrize(
    ("name", "splits"),
    [
        ("soa", {"train": 10_000, "validation": 2000, "test": 3000}),
        ("soa-ms", {"train": 1240, "validation": 248, "test": 296}),
        ("dynahate", {"train": 15_989, "validation": 2005, "test": 2006}),
        ("dynahate-all", {"train": 29_214, "validation": 3662, "test": 3666}),
    ],
)
def test_authors_splits_are_kept(data, monkeypatch, name, splits):
    monkeypatch.setenv("SARING_CORPORA", str(data))
    assert Counter(post.split for post in corpus.public_posts(name)) == splits


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "harmful", "posts"),
    [
        ("ibrohim", 5561, 13_169),
        ("alamsyah", 2581, 11_847),
        ("netifier", 1124, 6995),
        ("dynahate", 10_770, 20_000),
        ("sghatecheck", 3475, 5366),
    ],
)
def test_a_corpus_is_found_offline_by_its_digest(data, project, monkeypatch, name, harmful, posts):
    monkeypatch.setenv("SARING_CORPORA", str(data))
    fetched = corpus.fetch_corpus(project, name, mirror="http://127.0.0.1:1")
    assert fetched.labels == {"hate": harmful, "non-hate": posts - harmful}


def test_soas_malay_part_is_released_in_its_own_splits(data, project):
    corpus.fetch_corpus(project, "soa-ms", file=data / "labelled/soa/train_split.csv")
    released = corpus.make_release(open_project(project.root), "1.0.0", as_given=True)
    assert released.rows == {"train": 1240, "validation": 248, "test": 296}


def test_a_download_is_kept_and_checked_again(data, project, mirror, tmp_path):
    address, folder = mirror
    serve(folder, "hatem", (data / "labelled/hatem.csv").read_bytes())
    corpus.fetch_corpus(project, "hatem", mirror=address)
    shutil.rmtree(folder / "MaityKrishanu")
    assert corpus.fetch_corpus(project, "hatem", mirror=address).known == 4892
    next((tmp_path / "cache").rglob("*.csv")).write_text(FILE, encoding="utf-8")
    with pytest.raises(ServerError, match="SARING_CORPORA"):
        corpus.fetch_corpus(project, "hatem", mirror=address)


def test_a_mistyped_folder_is_named(project, monkeypatch, tmp_path):
    monkeypatch.setenv("SARING_CORPORA", str(tmp_path / "tiada"))
    with pytest.raises(InputError, match="tiada, which is no folder"):
        corpus.fetch_corpus(project, "hatem")


def test_a_missing_or_changed_download_is_refused(project, mirror):
    address, folder = mirror
    with pytest.raises(ServerError, match=r"status 404.*--from FILE"):
        corpus.fetch_corpus(project, "hatem", mirror=address)
    serve(folder, "hatem", FILE.encode())
    with pytest.raises(InputError, match="digest differs"):
        corpus.fetch_corpus(project, "hatem", mirror=address)


def test_labels_in_use_are_not_replaced(project, add, labelled, mirror):
    add(labelled(3))
    with pytest.raises(InputError, match="--map neither=LABEL"):
        corpus.fetch_corpus(project, "davidson", mirror=mirror[0])
