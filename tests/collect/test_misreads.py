"""Files that could be taken for something else without anyone noticing."""

import pytest

from saring.collect import filter_posts, import_posts, malay_scores
from saring.core import InputError
from saring.core.dates import iso_date
from saring.core.ids import rounded_ids


def test_comments_under_one_long_id_stay_apart(project, write_csv, invent, caplog):
    rows = [("1790000000000000011", text) for text in invent(3)]
    assert import_posts(project, write_csv("c.csv", ["post_id", "comment"], rows)).added == 3
    assert "2 posts have the id of another text" in caplog.text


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
    content = "text\nlawak 😂\nit’s 😂\ncomel 😂".encode()[:-2]
    with pytest.raises(InputError, match=r"Line 4 of p\.csv has a broken character"):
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
    assert [post["text"] for post in exported(project)] == [one for one in lines if one != "text"]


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
