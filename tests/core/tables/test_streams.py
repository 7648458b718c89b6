import gzip
import io
import json
import tracemalloc

import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saring.core import InputError
from saring.core.tables import (
    TEXT,
    TableOptions,
    open_stream,
    read_pipe,
    read_table,
    without_broken_rows,
    write_table,
)

POSTS = ["sedap 😋 betul", 'dia kata, "tak"', "=café", "null"]


def stream_table(source, key):
    if isinstance(source, io.BytesIO):
        return without_broken_rows(read_pipe(source, key, TableOptions()), key)
    return without_broken_rows(read_table(open_stream(source), key), key)


def texts(table):
    return [row.cells[table.column(TEXT)] for row in table.rows]


@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl", "parquet", "xlsx", "csv.gz", "jsonl.gz"])
def test_a_file_longer_than_its_sample_reads_as_it_does_whole(ending, tmp_path, monkeypatch):
    path = tmp_path / f"posts.{ending.removesuffix('.gz')}"
    records = ({"malay_score": "1", "text": post} for post in POSTS * 300)
    write_table(path, ["malay_score", "text"], records)
    if ending.endswith(".gz"):
        path.write_bytes(gzip.compress(path.read_bytes()))
    # Some of these end inside an emoji.
    for size in range(5000, 5060, 3):
        monkeypatch.setattr("saring.core.tables.reader._START", size)
        assert texts(stream_table(path, TEXT)) == POSTS * 300


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "utf-8-sig"])
def test_other_encodings(encoding, tmp_path, monkeypatch):
    monkeypatch.setattr("saring.core.tables.reader._START", 5000)
    path = tmp_path / "posts.csv"
    path.write_text("Tajuk\n\nNo;Teks\n" + "1;kopi di café\n" * 999, encoding=encoding)
    assert texts(stream_table(path, TEXT)) == ["kopi di café"] * 999


def test_a_broken_character_is_refused_at_the_start_and_later_costs_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr("saring.core.tables.reader._START", 5000)
    path = tmp_path / "posts.csv"
    good, broken = "baik 😋\n".encode(), b"rosak \xf0\x9f\x8d\nlagi\n"
    path.write_bytes(b"text\n" + good * 3 + broken)
    with pytest.raises(InputError, match="is not UTF-8"):
        stream_table(path, TEXT)
    path.write_bytes(b"text\n" + good * 3000 + broken)
    table = stream_table(path, TEXT)
    assert texts(table) == ["baik 😋"] * 3000 + ["lagi"]
    assert [str(problem) for problem in table.problems] == ["row 3002 (a broken character)"]


def test_a_sample_may_end_inside_an_emoji_of_utf_16(tmp_path, monkeypatch):
    path = tmp_path / "posts.csv"
    path.write_text("text\n" + "baik 😋😋\n" * 999, encoding="utf-16")
    for size in range(5000, 5024, 2):
        monkeypatch.setattr("saring.core.tables.reader._START", size)
        assert texts(stream_table(path, TEXT)) == ["baik 😋😋"] * 999


@pytest.mark.parametrize("ending", ["csv", "jsonl", "txt"])
def test_memory_does_not_grow_with_the_file(ending, tmp_path, monkeypatch):
    monkeypatch.setattr("saring.core.tables.reader._START", 5000)
    path, post = tmp_path / f"posts.{ending}", "kata " * 200
    line = json.dumps({"text": post}) if ending == "jsonl" else post
    path.write_text("text\n" * (ending != "jsonl") + f"{line}\n" * 5000, encoding="utf-8")
    next(stream_table(path, TEXT).rows)
    tracemalloc.start()
    assert sum(1 for _ in stream_table(path, TEXT).rows) == 5000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 3


@pytest.mark.parametrize(
    ("piped", "skipped"),
    [
        (b"satu, dua\n\ntiga", []),
        (b'{"te\n{"text": "satu, dua"}\n' + b"[" * 9999 + b'\n{"text": "tiga"}', [1, 3]),
        (b'\xef\xbb\xbfid,Text\r\n1,"satu, dua"\r\n2,a,b\r\n3,tiga\r\n', [3]),
        (b"\nteks\tid\nsatu, dua\t1\n\xff\t2\ntiga\t3\n", [4]),
        (b'{"limit": 1}\n{"text": "satu, dua"}\n{"te\n[1]\n{"id": 2, "text": "tiga"}\n', [1, 3, 4]),
    ],
)
def test_a_pipe(piped, skipped):
    table = stream_table(io.BytesIO(piped), TEXT)
    assert texts(table) == ["satu, dua", "tiga"]
    assert [problem.row for problem in table.problems] == skipped


@pytest.mark.parametrize(
    "piped", [b"PK\x03\x04", gzip.compress(b"a", mtime=0), b'["a"]', "a".encode("utf-16")]
)
def test_a_pipe_of_another_kind_is_refused(piped):
    with pytest.raises(InputError, match="by its path"):
        stream_table(io.BytesIO(piped), TEXT)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.text(st.characters(exclude_categories=["Cs", "Cc"])).filter(str.strip), min_size=1)
)
def test_a_written_table_reads_alike_from_a_pipe(tmp_path_factory, posts):
    for ending in ("csv", "jsonl"):
        path = tmp_path_factory.mktemp("piped") / f"posts.{ending}"
        write_table(path, ["id", "text"], ({"id": "1", "text": post} for post in posts))
        assert texts(stream_table(io.BytesIO(path.read_bytes()), TEXT)) == texts(read_table(path))


def test_a_header_that_names_no_text_column_is_pointed_out(caplog):
    piped = b"id,body_ms\n1,dua\n"
    assert texts(stream_table(io.BytesIO(piped), TEXT)) == ["id,body_ms", "1,dua"]
    assert "--text-column" in caplog.text
    with pytest.raises(InputError, match="did you mean 'body_ms'"):
        stream_table(io.BytesIO(piped), TEXT.named("body")).column(TEXT.named("body"))


def test_a_parquet_column_may_show_its_type_late(tmp_path):
    values = [None] * 20_000 + [1, 2.5]
    write_table(tmp_path / "a.parquet", ["score"], ({"score": value} for value in values))
    assert pyarrow.parquet.read_table(tmp_path / "a.parquet")["score"].to_pylist() == values
