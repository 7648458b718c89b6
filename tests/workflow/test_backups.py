import shutil
import zipfile
from itertools import count

import pytest

from saring import annotate, corpus, train, workflow
from saring.core import InputError
from saring.core.files import user_home


def test_the_demo_says_that_it_is_invented_and_uses_every_filter(demo):
    assert "invented" in demo.notice and "simulated" in demo.notice
    assert all(demo.posts.dropped.values())
    assert demo.votes == 3 * demo.posts.kept == 3 * sum(demo.rows.values())
    with pytest.raises(InputError, match="not empty"):
        workflow.demo(demo.project)


def contents(project):
    return {
        path.relative_to(project.root): path.is_file() and path.read_bytes()
        for path in project.root.rglob("*")
        if not path.name.endswith((".db", ".lock", ".zip"))
        and not path.is_relative_to(project.cache)
    }


def test_one_file_restores_all(finished, tmp_path):
    workflow.backup(finished, finished.root / "first.zip")
    file = workflow.backup(finished, finished.root / "second.zip").file
    restored = workflow.restore(file, tmp_path / "restored")
    assert contents(restored) == contents(finished)
    assert not (restored.root / "first.zip").exists()
    assert annotate.final_labels(restored) == annotate.final_labels(finished)
    assert corpus.verify_release(restored, "1.0.0").ok
    assert train.load_model(restored, "ngram").info.name == "ngram"


def test_nothing_is_overwritten(project, tmp_path, write):
    with pytest.raises(InputError, match="not a Saring backup"):
        workflow.backup(project, project.database)
    file = workflow.backup(project, tmp_path / "backup.zip").file
    with pytest.raises(InputError, match="not empty"):
        workflow.restore(file, project.root)
    with pytest.raises(InputError, match="not a whole Saring backup"):
        workflow.restore(write("cut.zip", file.read_bytes()[:-200]), tmp_path / "new")


def names_in(file):
    with zipfile.ZipFile(file) as archive:
        return archive.namelist()


def test_what_links_lead_to_is_backed_up(finished, tmp_path, caplog):
    before = names_in(workflow.backup(finished, tmp_path / "before.zip").file)
    for path in (finished.rounds / "round-1", finished.models, finished.guideline):
        path.symlink_to(path.rename(tmp_path / path.name))
    (finished.root / "unplugged").symlink_to(tmp_path / "nowhere")
    (finished.rounds / "loop").symlink_to(finished.root)
    file = workflow.backup(finished, tmp_path / "after.zip").file
    assert names_in(file) == before
    assert "unplugged" in caplog.text and "loop" in caplog.text
    restored = workflow.restore(file, tmp_path / "restored")
    assert not any(path.is_symlink() for path in restored.root.rglob("*"))


def test_the_next_backup_clears_what_a_killed_one_left(finished, killed_at, tmp_path, monkeypatch):
    scratch, folder = tmp_path / "scratch", tmp_path / "project-backups"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    assert killed_at(3, "-C", finished.root, "backup", folder / "monday.zip")
    assert not list(scratch.iterdir())
    assert [path.name.startswith(".unfinished") for path in folder.iterdir()] == [True]
    workflow.backup(finished, folder / "tuesday.zip")
    assert [path.name for path in folder.iterdir()] == ["tuesday.zip"]


@pytest.mark.slow
def test_a_killed_restore_finishes_when_run_again(finished, killed_at, tmp_path):
    file = workflow.backup(finished, tmp_path / "backup.zip").file
    whole = workflow.restore(file, tmp_path / "whole")
    for write in count(1, 2):
        if not killed_at(write, "restore", file, tmp_path / f"project-{write}"):
            break
        assert contents(workflow.restore(file, tmp_path / f"project-{write}")) == contents(whole)
    assert write > 9


def test_dash_c_names_the_new_project_or_is_warned_of(project, saring, tmp_path):
    file = workflow.backup(project, tmp_path / "backup.zip").file
    assert "not empty" in saring("-C", project.root, "demo").error
    for command in (["init", tmp_path / "one"], ["restore", file, tmp_path / "two"]):
        assert "plays no part" in saring("-C", project.root, *command).err
    assert "not both" in saring("init", tmp_path / "new", "--scheme", "binary", "--labels=").error


def test_another_computer_says_that_it_cannot_know_of_erasures(
    project, saring, tmp_path, monkeypatch
):
    file, home = workflow.backup(project, tmp_path / "backup.zip").file, user_home()
    assert saring("restore", file, tmp_path / "here").err == ""
    monkeypatch.setenv("SARING_HOME", str(tmp_path / "other home"))
    for folder in ("there", "again"):
        assert (
            "erased and links that were revoked" in saring("restore", file, tmp_path / folder).err
        )
        # Its own backups tell it nothing of the first computer.
        saring("-C", tmp_path / folder, "backup", tmp_path / f"{folder}.zip")
    shutil.copytree(home / "denylists", user_home() / "denylists", dirs_exist_ok=True)
    assert saring("restore", file, tmp_path / "with the list").err == ""
