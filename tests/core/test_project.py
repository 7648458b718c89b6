import pytest

from saring.core import InputError, ProjectError, Settings, init_project, open_project
from saring.guidelines import SCHEMES


def test_the_nearest_project_above_is_found(project, monkeypatch):
    (project.root / "a" / "b").mkdir(parents=True)
    monkeypatch.chdir(project.root / "a" / "b")
    assert open_project() == project
    assert project.settings == Settings()


def test_a_folder_that_is_no_project(tmp_path, saring):
    assert "saring init" in saring("-C", tmp_path, "status").error
    assert list(tmp_path.iterdir()) == []


def test_a_project_is_not_made_twice(project):
    with pytest.raises(ProjectError, match="already a project"):
        init_project(project.root)


@pytest.mark.parametrize("labels", [["hate"], ["hate", "HATE"], ["hate", "skip"], ["hate", " "]])
def test_unusable_labels(tmp_path, labels):
    with pytest.raises(InputError, match="two or more different"):
        init_project(tmp_path / "new", labels)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("[split]\ntrian = 0.8", "unknown key 'split.trian': did you mean 'train'"),
        ("seed = 1", r"put it under \[split\]"),
        ('[dataset]\ntitle = "C:\\Users"', "single quotes"),
        ("[split]\ntrain = 0.9", "add up to 1"),
        ("[annotation]\nvotes_per_post = 'three'", "annotation.votes_per_post"),
        ("labels = [hate]", "not valid TOML.*line 1"),
    ],
)
def test_a_mistake_in_the_settings_is_named(project, settings, message):
    (project.root / "saring.toml").write_text(settings, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        open_project(project.root)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_as_notepad_saves_them_keep_their_comments(project, encoding):
    (project.root / "saring.toml").write_bytes('# nota\r\nkeywords = ["café"]\r\n'.encode(encoding))
    assert open_project(project.root).with_setting("split.seed", 7).settings.keywords == ("café",)
    assert "# nota" in (project.root / "saring.toml").read_text(encoding="utf-8")


@pytest.mark.parametrize("labels", [*(scheme.names for scheme in SCHEMES.values()), ("x", "y")])
def test_the_guideline_defines_the_projects_labels_in_both_languages(tmp_path, labels):
    text = init_project(tmp_path, labels).guideline.read_text(encoding="utf-8")
    assert [text.count(f"- **{label}**") for label in labels] == [2] * len(labels)
    assert "model-labelled" in text and "no native speaker" in text
