import docx

from saring import train
from saring.train.experiments import sweep


def cells(file):
    document = docx.Document(file)
    return [[[cell.text for cell in row.cells] for row in grid.rows] for grid in document.tables]


def test_a_models_scores_and_a_sweep_go_to_word(noisy, saring, tmp_path):
    train.fit(noisy, "ngram", release="1.0.0", name="for-word")
    command = ["-C", noisy.root, "train", "evaluate", "for-word", "--by", "keywords", "--output"]
    scored = saring(*command, tmp_path / "scores.docx", "--json").json
    scores, by_keyword = cells(tmp_path / "scores.docx")
    assert scores[-1][-1].startswith(f"{scored['scores']['macro_f1']:.3f} [")
    assert [row[0] for row in by_keyword[1:]] == [row["value"] for row in scored["by"]["keywords"]]
    assert ".docx" in saring(*command, tmp_path / "scores.doc").error
    assert "project's own" in saring(*command, noisy.guideline).error

    file = tmp_path / "sweep.docx"
    best, _ = sweep(noisy, "ngram", {"c": [0.3, 3]}, release="1.0.0", output=file).tried
    assert cells(file)[0][1] == [str(best.settings["c"]), f"{best.validation_macro_f1:.3f}"]
