import json

import pytest

from saring.collect import import_posts
from saring.core.posts.dates import iso_date

ID, ORIGINAL = "1700000000000000123", "1600000000000000457"


def test_a_scrapers_table_keeps_its_details(project, write, exported):
    header = "id;text;author.username;referenced_tweets.retweeted.id;edit_history_tweet_ids"
    import_posts(project, write("a.csv", f"{header}\n'{ID};satu\\ndua;mak;{ORIGINAL};['{ID}']\n"))
    (post,) = exported(project)
    details = [post[name] for name in ("id", "text", "author", "retweet_of", "edit_of")]
    assert details == [ID, "satu\ndua", "mak", ORIGINAL, None]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("2024/03/01 08:30", "2024-03-01T08:30:00"),
        ("1 March 2024", "2024-03-01T00:00:00"),
        ("2024-03-01 08:30:00 UTC", "2024-03-01T08:30:00+00:00"),
        ("01/03/2024", None),
        ("45352", "2024-03-01T00:00:00"),
    ],
)
def test_dates_are_read_only_where_they_are_certain(written, read):
    assert iso_date(written) == read


def test_an_uncertain_date_is_warned_of_once(project, write, caplog):
    import_posts(project, write("a.csv", "Teks,Tarikh\nsatu,01/03/2024\ndua,02/03/2024\n"))
    assert caplog.text.count("kept only as metadata") == 1


def test_broken_lines_are_counted_and_named(project, write, saring):
    lines = [
        '{"text": "satu"}',
        '{"text": "du',
        '{"text": " "}',
        json.dumps({"text": "a" * 30_001}),
    ]
    file = write("a.jsonl", "\n".join([*lines, json.dumps({"text": "a" * 25_000})]))
    outcome = saring("-C", project.root, "collect", "import", file, "--json")
    assert [outcome.json[key] for key in ("added", "known", "skipped")] == [2, 0, 3]
    assert "row 2 (broken JSON), row 3 (no text), row 4 (over 30,000 characters)" in outcome.err


@pytest.mark.slow
def test_a_huge_first_line_is_one_skipped_post(project, write):
    result = import_posts(project, write("a.txt", "kata, " * 200_000 + "\nsatu\ndua"))
    assert (result.added, result.skipped) == (2, 1)


def test_chosen_columns_are_used(project, write, exported):
    file = write("a.jsonl", json.dumps({"id_str": ID, "text": "x", "no": "k1", "bersih": "satu"}))
    import_posts(project, file, text_column="Bersih", id_column="no")
    assert [(post["id"], post["text"]) for post in exported(project)] == [("k1", "satu")]
