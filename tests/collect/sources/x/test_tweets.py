import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saring.collect import import_posts
from saring.collect.sources.x.tweets import is_about_posts, is_from_x, posts_in
from saring.core import InputError, init_project

ID, ORIGINAL = "1700000000000000123", "1600000000000000457"
WHOLE, CUT = "Kopi &amp; roti bakar di kedai hujung lorong", "Kopi &amp; roti…"
RT, X_DATE, ISO = "RT @mak: ", "Wed Sep 04 13:51:55 +0000 2019", "2019-09-04T13:51:55+00:00"

LONG_POSTS = {
    "v2": {"data": [{"id": ID, "text": CUT, "note_tweet": {"text": WHOLE}, "created_at": ISO}]},
    "v2 renamed": {
        "data": {"id": ID, "text": CUT, "note_post": {"text": WHOLE}, "created_at": ISO}
    },
    "v1.1": {
        "id_str": ID,
        "text": CUT,
        "extended_tweet": {"full_text": WHOLE},
        "created_at": X_DATE,
    },
    "v1.1 search": {"statuses": [{"id_str": ID, "full_text": WHOLE, "created_at": X_DATE}]},
    "apify": {"id": ID, "text": WHOLE, "fullText": CUT, "createdAt": X_DATE},
    "snscrape": {"id": int(ID), "rawContent": WHOLE, "date": "2019-09-04T21:51:55+08:00"},
    "archive": {"tweet": {"id_str": ID, "full_text": WHOLE, "created_at": X_DATE}},
    "twint": {"id": int(ID), "conversation_id": ID, "tweet": WHOLE, "date": "2019-09-04"}
    | {"time": "21:51:55", "timezone": "+0800"},
    "zeeschuimer": {
        "id": 7,
        "data": {
            "rest_id": ID,
            "legacy": {"full_text": CUT, "created_at": X_DATE},
            "note_tweet": {"note_tweet_results": {"result": {"text": WHOLE}}},
        },
    },
}
REFERENCE = {"type": "retweeted", "id": ORIGINAL}
RETWEETS = {
    "v2": {
        "data": [{"id": ID, "text": RT + CUT, "referenced_tweets": [REFERENCE]}],
        "includes": {"tweets": [{"id": ORIGINAL, "text": CUT, "note_tweet": {"text": WHOLE}}]},
    },
    "flat": {"id": ID, "text": RT + CUT, "referenced_posts": [REFERENCE | {"text": WHOLE}]},
    "v1.1": {
        "id_str": ID,
        "text": RT + CUT,
        "retweeted_status": {"id_str": ORIGINAL, "text": WHOLE},
    },
    "snscrape": {
        "id": ID,
        "content": RT + CUT,
        "retweetedTweet": {"id": ORIGINAL, "content": WHOLE},
    },
    "zeeschuimer": {
        "data": {
            "rest_id": ID,
            "legacy": {
                "full_text": RT + CUT,
                "retweeted_status_result": {
                    "result": {"tweet": {"rest_id": ORIGINAL, "legacy": {"full_text": WHOLE}}}
                },
            },
        }
    },
}
EXPORTS = {
    "apify-tweet-scraper.json": 10, "archive-tweets.js": 20, "snscrape.jsonl": 20,
    "snscrape-2022.json": 20, "twarc-csv.csv": 15, "twarc2-edited.jsonl": 1,
    "twarc2-flat.jsonl": 10, "twarc2-paged.jsonl": 15, "twarc2-stream-broken.jsonl": 7,
    "tweet-harvest-2.6.csv": 20, "twint.csv": 20, "v1.1.json": 3, "zeeschuimer.ndjson": 9,
}  # fmt: skip


@pytest.mark.parametrize("tool", LONG_POSTS)
def test_a_long_post_is_taken_whole(project, add, exported, tool):
    add(LONG_POSTS[tool])
    (post,) = exported(project)
    assert (post["id"], post["text"], post["created_at"]) == (ID, WHOLE.replace("amp;", ""), ISO)


@pytest.mark.parametrize("tool", RETWEETS)
def test_a_retweet_gets_its_originals_text(project, add, exported, tool):
    add(RETWEETS[tool])
    (post,) = exported(project)
    assert (post["text"], post["retweet_of"]) == (RT + WHOLE.replace("amp;", ""), ORIGINAL)


def test_a_page_gives_author_thread_and_first_version(project, add, exported):
    post = {"id": ID, "text": "Gila, SIAL betul @babi", "author_id": "5", "conversation_id": "9"}
    edited = post | {"edit_history_tweet_ids": [ORIGINAL, ID]}
    page = {"data": [edited], "includes": {"users": [{"id": "5", "username": "mak"}]}}
    assert add({"meta": {"result_count": 0}}, page).skipped == 0
    (stored,) = exported(project)
    details = [stored[name] for name in ("author", "thread", "edit_of", "source", "keywords")]
    assert details == ["mak", "9", ORIGINAL, "posts.json", ["sial", "gila"]]


@pytest.mark.parametrize("name", EXPORTS)
def test_real_exports_are_known_by_content_even_gzipped(project, data, write, exported, name):
    packed = write("unnamed.gz", gzip.compress((data / "exports" / name).read_bytes()))
    result = import_posts(project, [data / "exports" / name, packed])
    assert (result.added, result.known) == (EXPORTS[name], EXPORTS[name])
    assert result.skipped == (2 if "broken" in name else 0)
    for post in exported(project):
        assert post["id"].isdigit() and post["created_at"].endswith("+00:00")
        assert post["author"] or post["author_id"] or name == "archive-tweets.js"
        assert "&amp;" not in post["text"] and "\\n" not in post["text"]


@pytest.mark.parametrize("name", ["v2-counts.jsonl", "v2-compliance.jsonl"])
def test_real_files_without_posts_say_so(project, data, name):
    with pytest.raises(InputError, match="holds no posts, only X's counts or notices"):
        import_posts(project, data / "exports" / name)


KEYS = st.sampled_from([
    "data", "includes", "tweets", "users", "tweet", "text", "id", "id_str", "legacy", "full_text",
    "note_tweet", "meta", "statuses", "referenced_tweets", "type", "retweeted_status",
    "edit_history_tweet_ids", "created_at", "author",
])  # fmt: skip
ANY_JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "retweeted", "\ud83d", X_DATE]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=5),
    max_leaves=12,
)


@given(st.dictionaries(KEYS, ANY_JSON, max_size=6))
def test_no_json_record_breaks_the_reader(record):
    assert not (is_from_x(record) and is_about_posts(record))
    for post in filter(None, posts_in(record)):
        assert all(value.encode() is not None for value in (post.text, post.id or ""))


@pytest.mark.parametrize("ending", ["jsonl", "csv", "xlsx", "parquet"])
def test_an_export_can_be_imported_elsewhere(project, add, exported, saring, tmp_path, ending):
    add(
        RETWEETS["v2"],
        LONG_POSTS["snscrape"]
        | {"id": 5, "rawContent": "=1+1 😂\n@a", "user": {"username": "mak"}},
    )
    out, other = tmp_path / f"out.{ending}", tmp_path / "other"
    assert saring("-C", project.root, "collect", "export", out, "--json").json["posts"] == 2
    copy = init_project(other)
    import_posts(copy, out)
    assert [post | {"source": "posts.json"} for post in exported(copy)] == exported(project)
