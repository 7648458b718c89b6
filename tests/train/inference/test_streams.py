import json
import subprocess
import sys
from pathlib import Path

import pytest
from pandas import DataFrame

from saring import collect, train
from saring.core import InputError, init_project
from saring.core.tables import Row
from saring.train.inference.predictions import live_chunks


@pytest.fixture
def model(released):
    return train.fit(released, "ngram", release="1.0.0").folder


@pytest.mark.slow
def test_a_live_stream_is_answered_post_by_post(model):
    command = [sys.executable, "-m", "saring.cli", "train", "predict", model, "-", "--output", "-"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:

        def answer(line):
            process.stdin.write(line)
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        assert answer(b'{"id": 1, "text": "bodoh"}\n')["label"] == "hate"
        second = answer(b'{"id": 2, "te\n' + '{"id": 3, "text": "sedap 😋"}\n'.encode())
        assert (second["id"], second["text"], second["label"]) == ("3", "sedap 😋", "non-hate")
        rest, warnings = process.communicate()
    assert (rest, process.returncode) == (b"", 0)
    assert b"row 2 (broken JSON)" in warnings and b"Labelled 2 posts." in warnings


def test_a_fault_in_the_stream_comes_after_the_rows_before_it():
    def rows():
        yield from (Row(number, {}) for number in range(2000))
        raise OSError("gone")

    numbers = []
    with pytest.raises(OSError, match="gone"):
        for chunk in live_chunks(rows()):
            numbers += [row.number for row in chunk]
    assert numbers == list(range(2000))


def test_every_bad_line_is_counted_and_the_rest_go_on(model, tmp_path, saring, monkeypatch):
    # A broken character in the start, on which the encoding is judged, refuses the whole file.
    monkeypatch.setattr("saring.core.tables.reader._START", 1000)
    path = tmp_path / "posts.csv"
    path.write_bytes(b"id,text\n" + ("1,bodoh 😡\n".encode() * 400 + b"2,a,b\n3,\xff\n") * 3)
    done = saring("train", "predict", model, path, "--output", tmp_path / "out.parquet", "--json")
    assert (done.json["rows"], done.json["skipped"]) == (1200, 6)
    assert "row 1207 (a broken character)" in done.err
    assert (
        "leave out one" in saring("train", "predict", model, path, "--output", "-", "--json").error
    )


def test_whatever_can_be_imported_can_be_labelled(model, tmp_path, data):
    shapes = Path(__file__).parents[2] / "collect/sources/shapes"
    files = [*shapes.iterdir(), *(data / "exports").iterdir()]
    for number, file in enumerate(files):
        project, out = init_project(tmp_path / str(number)), tmp_path / "out.jsonl"
        try:
            imported = collect.import_posts(project, file)
        except InputError:
            with pytest.raises(InputError):
                train.predict(None, model, str(file), output=out)
            continue
        labelled = train.predict(None, model, str(file), output=out)
        assert 0 <= labelled.rows - imported.added - imported.known <= imported.skipped, file.name


def test_a_dataframe_keeps_its_columns(model, tmp_path):
    frame = DataFrame({"teks": ["bodoh"], "user": [{"name": "ali"}]})
    train.predict(None, model, frame, output=tmp_path / "out.jsonl")
    row = json.loads((tmp_path / "out.jsonl").read_bytes())
    assert ([*row], row["label"]) == (["teks", "user", "label", "probabilities"], "hate")
