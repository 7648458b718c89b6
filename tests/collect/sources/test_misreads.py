"""Files that could be taken for something else without anyone noticing."""

import pytest

from saring.collect import export_posts, filter_posts, import_posts, malay_scores
from saring.core import InputError, init_project
from saring.core.posts.dates import iso_date
from saring.core.posts.ids import rounded_ids


def test_comments_under_one_long_id_stay_apart(project, write_csv, invent, caplog):
    rows = [("1790000000000000011", text) for text in invent(3)]
    file = write_csv("c.csv", ["post_id", "comment"], rows)
    with pytest.raises(InputError, match=r"'post_id'.* 1790000000000000011 to .*--id-column"):
        import_posts(project, file)
    assert not caplog.text
    assert import_posts(project, file, id_column="post_id").added == 3
    assert "2 posts have the id of another text" in caplog.text
    with pytest.raises(InputError, match="to different texts"):
        import_posts(project, file)


def test_ids_that_contradict_no_guess(project, write):
    assert import_posts(project, write("a.csv", "id,text\n1,satu\n1,satu\n")).added == 1
    assert import_posts(project, write("b.csv", "id,text\n1,dua\n1,dua\n")).added == 1
    rounded = "id,text\n1.29403E+18,tiga\n1.29403E+18,empat\n"
    assert import_posts(project, write("c.csv", rounded)).added == 2


def test_a_column_of_numbers_is_no_text(project, write):
    with pytest.raises(InputError, match=r"'tweet'.*only numbers.*--text-column"):
        import_posts(project, write("a.csv", "tweet,isi\n17,satu\n18,dua\n"))


def test_the_columns_taken_are_named(project, write, saring):
    file = write("a.csv", "ID,Teks,Penulis,Tarikh,negeri\n1,satu,mak,2026-03-01,Perak\n")
    printed = saring("-C", project.root, "collect", "import", file).out
    assert "text from 'Teks', id from 'ID', date from 'Tarikh', author from 'Penulis'." in printed


@pytest.mark.parametrize(
    "chosen", [{"text_column": "teks"}, {"id_column": "post_id"}, {"id_column": ""}]
)
def test_a_chosen_column_that_xs_json_lacks_is_refused(project, write, chosen):
    with pytest.raises(InputError, match=r"has no column|name is empty"):
        import_posts(project, write("p.jsonl", '{"id_str": "1", "text": "ini"}'), **chosen)


def test_a_chosen_id_wins_over_xs(project, write, exported):
    import_posts(project, write("p.jsonl", '{"id": 7, "id_str": "1", "text": "a"}'), id_column="id")
    assert [post["id"] for post in exported(project)] == ["7"]


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx"])
def test_texts_stand_as_they_are_also_after_an_export(project, write, exported, tmp_path, ending):
    texts = ["'prihatin' katanya", "'@contoh kata' parking", "'-' harga", "@ali kata'", "&amp;"]
    import_posts(project, write("a.csv", "\n".join(["text", *texts]).replace("&", "&amp;")))
    copy = init_project(tmp_path / "copy")
    import_posts(copy, export_posts(project, tmp_path / f"out.{ending}").path)
    assert [post["text"] for post in exported(project) + exported(copy)] == texts * 2


@pytest.mark.parametrize("shared", ["0", "1.29403E+18", "1294030472427830000"])
def test_a_meaningless_retweet_id_makes_no_repeats(project, write_csv, invent, shared):
    rows = [(text, shared) for text in invent(3)]
    import_posts(project, write_csv("p.csv", ["text", "retweet_id"], rows))
    assert filter_posts(project).kept == 3


def test_a_column_of_types_is_no_header(project, write):
    file = write("p.csv", "id,type,description\n1,tweet,satu\n2,tweet,dua\n3,reply,tiga\n")
    with pytest.raises(InputError, match="no text column among id, type, description"):
        import_posts(project, file)


def test_a_cut_emoji_does_not_garble_the_others(project, write):
    content = "text\nlawak 😍\nit’s 😂\ncomel 😂".encode()[:-2]
    with pytest.raises(InputError, match="is not UTF-8"):
        import_posts(project, write("p.csv", content))


def test_a_post_split_by_a_line_break_is_warned_of(project, write, caplog):
    import_posts(project, write("p.csv", "id,text,date\n1,kau ni\nmemang,2024-01-01\n"))
    assert "row 2, 3 has fewer cells" in caplog.text


def test_a_chosen_column_wins_over_a_longer_one(project, write, exported):
    file = write("p.jsonl", '{"id_str": "1", "text": "ini", "content": "bukan yang ini"}\n')
    import_posts(project, file, text_column="text")
    assert [post["text"] for post in exported(project)] == ["ini"]


@pytest.mark.parametrize(("written", "hour"), [("9:15 PM", 21), ("12:15 AM", 0), ("12:15 pm", 12)])
def test_hours_of_a_twelve_hour_clock(written, hour):
    assert iso_date(f"Mar 5, 2024 {written}") == f"2024-03-05T{hour:02}:15:00"


def test_a_rounded_minority_is_noticed():
    rounded = {"1294030472427830000", "1294030472427840000"}
    assert rounded_ids([*rounded, *(f"129403047242783539{n}" for n in "123")]) == rounded


@pytest.mark.parametrize(
    "lines",
    [
        ["aku tak suka kau", "kau ni", "like, comment, share", "masuk akal tak", "betul, kan, bro"],
        ["Tolong like, komen, share", "kau ni", "betul, kan", "masuk akal tak"],
        ["text", '"Hidup ni kena sabar', 'dia kata "ya" je', "skrin besar"],
    ],
)
def test_a_text_file_keeps_a_post_a_line(project, write, exported, lines):
    import_posts(project, write("p.txt", "\n".join(lines)))
    assert [post["text"] for post in exported(project)] == [
        line for line in lines if line != "text"
    ]


def test_lines_that_quotes_join_are_warned_of(project, write, caplog):
    assert import_posts(project, write("p.txt", 'text\n"satu\ndua"\ntiga\n')).added == 2
    assert "several lines at row 2" in caplog.text


def test_a_repeated_header_and_a_spreadsheets_error_are_no_posts(project, write):
    done = import_posts(project, write("p.csv", "id,text\n1,satu\nid,text\n2,#NAME?\n"))
    assert (done.added, done.skipped) == (1, 1)


def test_short_posts_about_different_groups_are_no_repeats(project, write):
    posts = [f"aku rasa orang {who} ni memang tak boleh harap lah" for who in ("melayu", "cina")]
    import_posts(project, write("p.txt", "\n".join([*posts, posts[0].replace("lah", "weh")])))
    funnel = filter_posts(project)
    assert (funnel.kept, funnel.dropped["repeat"]) == (2, 1)


@pytest.mark.parametrize("written", ["1 Mar 2026 20:00 +08", "2026-03-01 20:00:00 MYT"])
def test_malaysian_time(written):
    assert iso_date(written) == "2026-03-01T12:00:00+00:00"


def test_one_keyword_does_not_make_thai_malay():
    assert malay_scores(["วันนี้อากาศร้อนมากเลย babi"])[0] < 0.5
