import json

import pytest

from saring.collect import export_posts, import_posts
from saring.core import open_project
from saring.core.posts import tombstones


@pytest.fixture
def exported(tmp_path):
    """exported(project) is every collected post, as `collect export` writes it."""

    def read(project):
        export_posts(project, tmp_path / "exported.jsonl")
        lines = (tmp_path / "exported.jsonl").read_bytes().splitlines()
        return [json.loads(line) for line in lines]

    return read


@pytest.fixture
def add(project, write):
    """add(record, ...) imports texts, or JSON records, as one file."""

    def add_records(*records):
        return import_posts(project, write("posts.json", json.dumps(records)))

    return add_records


@pytest.fixture
def configured(project):
    """configured(old, new) is the project after that edit of its saring.toml."""

    def edit(old, new):
        path = project.root / "saring.toml"
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")
        return open_project(project.root)

    return edit


@pytest.fixture
def forget(project):
    def bury(post_id, text):
        with project.write() as db:
            db.executemany("INSERT INTO forgotten VALUES (?)", zip(tombstones(post_id, text)))

    return bury
