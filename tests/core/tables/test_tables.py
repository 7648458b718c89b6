"""Tables as people save them."""

import csv
import gzip
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from saring.core import InputError
from saring.core.tables import LABEL, TEXT, TableOptions, open_content, read_table, write_table

TEXTS = ['Kau ni, "pandai"; betul', "baris satu\nbaris dua", "café “best”", "null", "NA"]
ROWS = [[str(number), text] for number, text in enumerate(TEXTS)]


def texts_in(path, role=TEXT):
    table = read_table(path, role)
    column = table.column(role)
    return [row.cells[column] for row in table.all_rows()]


def delimited(rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return out.getvalue()


@given(
    delimiter=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    title=st.sampled_from([[], [["Data projek, Mac"]], [["Tweets"], []], [["Oleh", "Ali"], [""]]]),
    column=st.sampled_from(["text", "TEXT", " Teks ", "Full Text", "tweet", "Komen"]),
    gap=st.sampled_from([[], [[]], [["", ""]]]),
    name=st.sampled_from(["a.csv", "a.TSV", "a.txt", "a.xls", "a", "a.csv.gz"]),
)
def test_any_way_of_saving_reads_alike(
    write, delimiter, line_end, encoding, title, column, gap, name
):
    rows = [*title, ["id", column], *ROWS[:2], *gap, *ROWS[2:], *gap]
    data = delimited(rows, delimiter).replace("\n", line_end).encode(encoding)
    assert texts_in(write(name, gzip.compress(data) if name.endswith("gz") else data)) == TEXTS


AWKWARD = ["=1+1", "'=a", "@ali", "-", "007", "<r>a</r>", "_x000A_", "text", '"', "a\u2028\x1bb"]
CHARACTERS = st.characters(exclude_categories=["Cs"], exclude_characters="\r\0\ufffe\uffff")
CELLS = st.text(CHARACTERS) | st.sampled_from(AWKWARD)


@pytest.mark.parametrize(
    "ending", ["csv", "tsv", "jsonl", "parquet", pytest.param("xlsx", marks=pytest.mark.slow)]
)
@given(texts=st.lists(CELLS, min_size=1, max_size=6))
@example(texts=AWKWARD)
@settings(max_examples=25)
def test_what_is_written_is_read_back(tmp_path, ending, texts):
    path = tmp_path / f"out.{ending}"
    if ending == "xlsx":  # a workbook does not keep white space that stands alone
        texts = [text if text.strip() else "" for text in texts]
    records = [{"malay_score": f"k{number}", "text": text} for number, text in enumerate(texts)]
    assert write_table(path, ["malay_score", "text"], records) == len(texts)
    assert [row.cells for row in read_table(path).all_rows()] == records


QUOTATIONS = ["'@contoh kata' parking", "'-' harga ayam", "'@ali don't go' katanya", "'baik' je"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_quotation_keeps_its_opening_mark(write, encoding):
    assert texts_in(write("a.csv", "\n".join(["text", *QUOTATIONS]).encode(encoding))) == QUOTATIONS


def test_only_a_file_of_sarings_loses_other_apostrophes(write, tmp_path):
    texts = ["'=)", "'-_- penat", "@ali kata'", *QUOTATIONS]
    assert texts_in(write("a.csv", "\n".join(["\ufefftext", *texts]))) == texts
    records = [{"text": text, "malay_score": 1} for text in texts]
    write_table(tmp_path / "b.csv", ["text", "malay_score"], records)
    assert texts_in(tmp_path / "b.csv") == texts


@pytest.mark.parametrize("others", ["origin", "label,origin", "label,probabilities", "decided_by"])
def test_a_users_columns_do_not_make_a_file_sarings(write, others):
    assert texts_in(write("a.csv", f"\ufefftext,{others}\n'@ali helo")) == ["'@ali helo"]


def test_a_list_of_posts_that_is_not_read_is_named(write, caplog):
    lists = {"posts": [{"text": "satu"}], "users": [{"n": 1}], "responses": [{"body": "dua"}]}
    assert texts_in(write("a.json", json.dumps(lists))) == ["satu"]
    assert caplog.messages == ["a.json: only 'posts' is read, and not 'responses'."]


def test_a_spreadsheet_runs_no_post_as_a_formula(tmp_path):
    for name in ("a.csv", "a.xlsx"):
        write_table(tmp_path / name, ["text"], [{"text": "=1+1"}])
    assert (tmp_path / "a.csv").read_text(encoding="utf-8-sig").split() == ["text", "'=1+1"]
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2"].data_type == "s"


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.txt", 'satu, dua\n\n"tiga\ntweet\n', ["satu, dua", '"tiga', "tweet"]),
        ("a.txt", "Komen, tolong\nsatu\ndua", ["Komen, tolong", "satu", "dua"]),
        ("a.txt", "Teks\nsatu, dua\n", ["satu, dua"]),
        ("a.csv", 'text\nkata dia,"jom"\n"a, b"\n', ['kata dia,"jom"', "a, b"]),
        ("a.csv", "sep=;\nid;text\n1;a,b,c\n", ["a,b,c"]),
        ("a.csv", 'id, text\n1, "a, b"\n', ["a, b"]),
        ("a.csv", 'text\n"Jom" kata dia\n', ['"Jom" kata dia']),
        ("a.txt", "text\ncharset=cp1252 café\n", ["charset=cp1252 café"]),
        ("a.tsv", 'id\ttext\n1\t"satu\n2\tdua"\n3\t"tiga\n', ['"satu', 'dua"', '"tiga']),
        ("a.json", '["satu", "dua"]', ["satu", "dua"]),
        ("a.csv", '{"text": "satu"}\r{"text": "dua\\ud83d"}', ["satu", "dua\ufffd"]),
        ("a.json", '[{"text": "satu"}]\n[{"text": "dua"}]', ["satu", "dua"]),
        ("a.json", '{"p1": {"text": "satu"}, "p2": {"text": "dua"}}', ["satu", "dua"]),
        ("a.json", '{"users": [{"n": 1}], "messages": [{"text": "satu"}]}', ["satu"]),
        ("a.json", '{"posts": [\n{"text": "satu"}\n]}', ["satu"]),
        ("a.json", '{"text": {"0": "satu", "1": "dua"}, "n": {"0": 1}}', ["satu", "dua"]),
        ("a.json", '{"text": ["satu", "dua"]}', ["satu", "dua"]),
        ("a.js", 'window.YTD.a.part0 = [{"text": "satu"}];', ["satu"]),
        *(
            ("a.json", '["😂"]'.encode(encoding), ["😂"])
            for encoding in ("utf-8", "utf-8-sig", "utf-16")
        ),
    ],
)
def test_shapes(write, name, content, texts):
    assert texts_in(write(name, content)) == texts


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("id,text\n1,سلام\n".encode("cp1256"), {"encoding": "cp1256"}),
        ("id,text\n1,سلام\n".encode("utf-16-le"), {"encoding": "utf-16-le"}),
        ("id~text\n1~سلام\n".encode(), {"delimiter": "~"}),
        ("a,b\ttext\n1,2\tسلام\n".encode(), {"delimiter": "tab"}),
    ],
)
def test_options_say_what_the_bytes_cannot(write, data, options):
    assert texts_in(open_content(write("a.txt", data), TableOptions(**options))) == ["سلام"]


@pytest.mark.parametrize("options", [{"encoding": "hex"}, {"encoding": "x"}, {"delimiter": ",,"}])
def test_options_that_mean_nothing(options):
    with pytest.raises(InputError, match=r"no encoding|no delimiter"):
        TableOptions(**options)


def test_semicolons_in_the_texts_do_not_outvote_the_header(write):
    rows = [["HIT", "Input.x", "Approve"], *[["1", "kata &quot;betul&quot;"]] * 5]
    assert read_table(write("a.csv", delimited(rows))).columns == rows[0]


def test_a_str_or_a_dataframe_is_a_table(write):
    assert texts_in(str(write("a.csv", "text\nsatu"))) == ["satu"]
    cells = {"text": ["satu 😋", None], 7: [1, np.nan], "tags": [np.array([1, 2]), pd.NA]}
    frame = pd.DataFrame(cells, index=pd.Index([1294030472427835393, 2], name="id"))
    assert [row.cells for row in read_table(frame).rows] == [
        {"id": "1294030472427835393", "text": "satu 😋", "7": "1", "tags": "[1, 2]"},
        {"id": "2", "text": "", "7": "", "tags": ""},
    ]


def test_a_workbook_is_read_from_the_sheet_with_the_table(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Nota"])
    sheet = book.create_sheet()
    for row in (["Tajuk"], [], ["ID", "Teks"], [7, 12.5], [], [1294030472427835393, "NA"]):
        sheet.append(row)
    sheet["XFD1048576"].number_format = "0.0"
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx").all_rows() == [
        (4, {"ID": "7", "Teks": "12.5"}),
        (6, {"ID": "1.29403047242783E+18", "Teks": "NA"}),
    ]


@pytest.mark.parametrize(
    ("content", "good", "broken"),
    [
        (b'id,text\n1,"a\nb"\n2,c,\n3,d\n4,e,f\n5,"g"\n', [2, 4, 5, 7], [6]),
        (b'xt": "a"}\n{"text": "b"}\n\n5\n{"text": "\xf0\x9f\n{"text": "c"}', [2, 6], [1, 4, 5]),
        (b'id,text\n1,"' + b"panjang\n" * 20_000 + b'"\n2,b\n', [2, 20_003], []),
        (b'id,text,user\n1,"kau ni, "x" betul"\n2,ok,c\n3,"tak tutup', [3], [2, 4]),
    ],
    ids=["csv", "json lines", "a long cell", "stray quotes"],
)
def test_a_broken_line_costs_itself_alone(write, content, good, broken):
    table = read_table(write("a.jsonl" if b"}" in content else "a.csv", content))
    assert [row.number for row in table.rows] == good
    assert [problem.row for problem in table.problems] == broken


@pytest.mark.parametrize(
    ("content", "role", "message"),
    [
        ("tweet,content\na,b", TEXT, r"\(tweet, content\): choose one with --text-column"),
        ("text,text\na,b", TEXT, "several columns"),
        ("no,ayat_saya\n1,a\n2,b\n3,c\n4,post\n5,d", TEXT, "no text column among no, ayat_saya"),
        ("text,lable\na,b", LABEL.named("label"), "did you mean 'lable'"),
        ("text\n", TEXT, "a header but no rows"),
        ("id,text\n1,a,b", TEXT, r"row 2 \(3 cells under 2 columns\)"),
    ],
)
def test_what_is_ambiguous_is_named(write, content, role, message):
    with pytest.raises(InputError, match=message):
        texts_in(write("a.csv", content), role)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("hatem.csv", 4892),
        ("davidson.csv", 24783),
        ("l-hsab.tsv", 5846),
        ("indonesian-hate.csv", 13169),
    ],
)
def test_real_corpora_are_read_whole(data, name, rows):
    assert len(texts_in(data / "labelled" / name)) == rows
