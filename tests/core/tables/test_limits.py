"""Files that are damaged, too large, or no table at all."""

import gzip
import io
import json
import lzma
import random
from contextlib import suppress

import openpyxl
import pyarrow.parquet
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from saring.core import InputError
from saring.core.tables import (
    TEXT,
    TableOptions,
    open_content,
    open_stream,
    read_pipe,
    read_table,
    write_table,
)

REFUSED = {
    "is empty": b"\xef\xbb\xbf \r\n",
    "is not text": b"%PDF-1.7\nsatu\n",
    "Line 1 of a.txt has a run of NUL": "text\nsatu".encode("utf-16-le"),
    "not UTF-8 in line 1": lzma.compress(random.Random(0).randbytes(9999)),
    "damaged gzip": gzip.compress(b"text\nsatu\n" * 99)[:-12],
    "damaged Parquet": b"PAR1 satu",
    "not a workbook": b"PK\x03\x04 satu",
    "broken JSON": b'[{"text": "satu"}, {"te',
    "text of over 5,000,000 bytes": json.dumps({"text": "kata " * 2_200_000}).encode(),
    "not UTF-8": '["café"]'.encode("cp1252"),
    "Extra data: line 4": b'{\n "text": "satu"\n}\n{\n "text": "dua"\n}',
    "Line 2 of a.txt is JSON": b'xt": "a"}\n{"text": "b"}\n',
    "nested hundreds": b"[" * 200_000,
    "levels deep": b'{"text": "a"}\n' + b'{"a":' * 200_000,
    "20,000 columns": "\n".join(json.dumps({f"k{n}": 1}) for n in range(20_000)).encode(),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_the_cause(write, message):
    with pytest.raises(InputError, match=message):
        read_table(write("a.txt", REFUSED[message])).all_rows()


def test_a_missing_file_and_an_unknown_ending(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        read_table(tmp_path)
    with pytest.raises(InputError, match=r"cannot write a\.doc"):
        write_table(tmp_path / "a.doc", ["text"], [])


@pytest.mark.parametrize("rest", ['3,d\n4,"e"\n', "3,d\n" * 2_000_000], ids=["short", "long"])
def test_a_quote_that_swallows_rows_is_named(write, rest):
    with pytest.raises(InputError, match=r"quote in line 4 of a\.csv is never closed"):
        list(read_table(write("a.csv", 'id,text\n1,"a\nb"\n2,"c\n' + rest)).rows)


@pytest.mark.parametrize("part", [b"a" * 10**7, b"a\n" * 10**6], ids=["one line", "short lines"])
def test_a_small_gzip_file_that_unpacks_to_far_more(write, part):
    with pytest.raises(InputError, match=r"over 2\d\d MB when unpacked"):
        read_table(write("a.csv.gz", gzip.compress(part) * 30))


@pytest.mark.parametrize("coded", [False, True])
def test_a_parquet_file_that_holds_one_long_text_many_times(tmp_path, coded):
    texts = pyarrow.DictionaryArray.from_arrays([0] * 200_000, ["kata " * 6000])
    pyarrow.parquet.write_table(pyarrow.table({"text": texts}), tmp_path / "a", store_schema=coded)
    for opened in (open_content, open_stream):
        with pytest.raises(InputError, match="delete a text that it repeats"):
            read_table(opened(tmp_path / "a"))


@pytest.mark.slow
def test_a_workbook_that_shares_one_long_text_among_many_cells(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["text", *["kata " * 6000] * 30_000])
    with pytest.raises(InputError, match="a long text in many rows"):
        read_table(tmp_path / "a.xlsx")


@pytest.mark.parametrize("head", ["", "id,text\n1,", '{"text": "a"}\n{"text": "b"}\n{"text": "'])
def test_an_endless_line_is_refused(write, head):
    data = head.encode() + b"kata " * 2_000_000
    with pytest.raises(InputError, match="over 5,000,000 characters"):
        list(read_table(open_stream(write("a.txt", data))).rows)
    with pytest.raises(InputError, match="over 5,000,000 characters"):
        list(read_pipe(io.BytesIO(data), TEXT, TableOptions()).rows)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("before", "after", "line"),
    [("id,text\n1,café\n", "", 3), ('id,text\n1,"sa', 'tu"\n2,dua\n', 2), ("i", "", 1)],
)
def test_nul_bytes_from_a_crash_are_named(write, encoding, before, after, line):
    file = write("a.csv", (before + "\0" * 4096 + after).encode(encoding))
    with pytest.raises(InputError, match=f"Line {line} of a.csv has a run of NUL bytes"):
        read_table(file).all_rows()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("other", ["😍", "😭", "“ya”", "café"])
def test_a_cut_emoji_is_named_and_garbles_nothing(write, encoding, other):
    whole = f"text\nlawak 😂\ncomel {other}\n".encode(encoding)
    file = write("a.csv", whole.replace("😂".encode(), "😂".encode()[:2]))
    # Only a command that has --encoding advises it.
    with pytest.raises(InputError, match=r'not UTF-8 in line 2: .* "CSV UTF-8"\.$'):
        read_table(file)
    with pytest.raises(InputError, match=r"not UTF-8 in line 2: .* --encoding"):
        read_table(open_content(file, TableOptions()))
    with pytest.raises(InputError, match=r"Line 2 of a\.csv has a broken character"):
        read_table(open_content(file, TableOptions(encoding="utf-8")))


def test_a_file_of_nothing_but_nul_bytes(write):
    with pytest.raises(InputError, match="a run of NUL bytes"):
        read_table(write("a.csv", bytes(8192)))


def test_an_emoji_counts_twice_in_a_workbooks_cell(tmp_path):
    for column, text in (("text", "😂" * 16_384), ("😂" * 16_384, "a")):
        with pytest.raises(InputError, match="does not fit in a workbook"):
            write_table(tmp_path / "a.xlsx", [column], [{column: text}])


def test_a_workbook_with_one_cell_far_away(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "text", "jauh"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="a cell far from the table"):
        read_table(tmp_path / "a.xlsx")


PIECES = [
    *b'text id , ; " { } [ ] : 1 \\ \xff \xff\xfe \xc3\xa9 \0'.split(),
    b"\n",
    b"\r",
    b"\t",
    b" ",
]


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@given(data=st.lists(st.sampled_from(PIECES), max_size=25).map(b"".join))
def test_any_bytes_give_full_rows_or_a_message(write, name, data):
    with suppress(InputError):
        table = read_table(write(name, data))
        assert all(list(row.cells) == table.columns for row in table.rows)


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["xlsx", "parquet"])
@given(place=st.floats(0, 1, exclude_max=True), byte=st.integers(0, 255))
@settings(max_examples=25)
def test_a_damaged_byte_gives_rows_or_a_message(tmp_path, write, ending, place, byte):
    whole = tmp_path / f"whole.{ending}"
    if not whole.exists():
        write_table(whole, ["text"], [{"text": f"ayat {n}"} for n in range(50)])
    data = bytearray(whole.read_bytes())
    data[int(place * len(data))] = byte
    with suppress(InputError):
        assert len(list(read_table(write(f"a.{ending}", bytes(data))).rows)) <= 50
