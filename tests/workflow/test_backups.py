import pytest

from saring import annotate, corpus, train, workflow
from saring.core import InputError


def test_the_demo_says_that_it_is_invented_and_uses_every_filter(demo):
    assert "invented" in demo.notice and "simulated" in demo.notice
    assert all(demo.posts.dropped.values())
    assert demo.votes == 3 * demo.posts.kept == 3 * sum(demo.rows.values())
    with pytest.raises(InputError, match="not empty"):
        workflow.demo(demo.project)


def test_one_file_restores_all(finished, tmp_path):
    def files(project):
        found = [path for path in project.root.rglob("*.*") if path.is_file()]
        return {
            path.relative_to(project.root): path.read_bytes()
            for path in found
            if not path.name.endswith((".db", ".lock", ".zip"))
        }

    workflow.backup(finished, finished.root / "first.zip")
    file = workflow.backup(finished, finished.root / "second.zip").file
    restored = workflow.restore(file, tmp_path / "restored")
    assert files(restored) == files(finished)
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
