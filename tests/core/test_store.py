import shutil
import sqlite3

import pytest

from saring.core import ProjectError, open_project, store
from saring.core.store import MIGRATIONS, migrate


def format_and_tables(project):
    with project.read() as db:
        names = {row[0] for row in db.execute("SELECT name FROM sqlite_master")}
        return db.execute("PRAGMA user_version").fetchone()[0], names


@pytest.fixture
def next_format(project, tmp_path):
    """Today's migrations, and the path for the script of one more."""
    folder = shutil.copytree(MIGRATIONS, tmp_path / "migrations")
    script = folder / str(format_and_tables(project)[0] + 1) / "change.sql"
    script.parent.mkdir()
    return folder, script


def test_a_migration_runs_once_and_an_older_saring_then_refuses(project, next_format):
    folder, script = next_format
    version, tables = format_and_tables(project)
    script.write_text("CREATE TABLE later (note DEFAULT ';');\n-- The end.\n", encoding="utf-8")
    migrate(project.database, folder)
    migrate(project.database, folder)
    assert format_and_tables(project) == (version + 1, tables | {"later"})
    with pytest.raises(ProjectError, match="upgrade Saring"):
        open_project(project.root)


def test_a_failed_migration_changes_nothing(project, next_format):
    folder, script = next_format
    before = format_and_tables(project)
    script.write_text("CREATE TABLE later (note);\nDROP TABLE absent;\n", encoding="utf-8")
    with pytest.raises(sqlite3.OperationalError):
        migrate(project.database, folder)
    assert format_and_tables(project) == before


def test_a_damaged_database_is_named(project):
    project.database.write_bytes(b"not a database " * 100)
    with pytest.raises(ProjectError, match="saring restore"):
        open_project(project.root)


def test_an_old_sqlite_is_refused_and_leaves_no_project(saring, tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    assert "SQLite 3.35 or later" in saring("init", tmp_path / "new").error
    assert not (tmp_path / "new" / "corpus.db").exists()


def test_a_remembered_query_is_asked_again_once_anyone_has_written(project):
    query, add = "SELECT count(*) FROM forgotten", "INSERT INTO forgotten VALUES (?)"

    def rows():
        with project.read() as db:
            return store.remembered(db, query)

    assert rows() is not rows()
    with store.remembering(project.database):
        assert rows() is rows()
        with project.write() as db:
            db.execute(add, ["a"])
            assert store.remembered(db, query)[0][0] == 1
        assert rows()[0][0] == 1
        with pytest.raises(KeyError), project.write() as db:
            db.execute(add, ["b"])
            store.remembered(db, query)
            raise KeyError
        assert rows()[0][0] == 1
