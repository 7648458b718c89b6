import pytest

from saring.collect import (
    doubtful_rejects,
    export_posts,
    filter_posts,
    funnel,
    import_posts,
    restore_posts,
)
from saring.core import InputError

LONG = "semalam aku pergi pasar malam dengan mak tapi hujan lebat sampai tak sempat nak beli apa"
OTHER = "kau ni memang tak reti nak dengar cakap orang langsung"
INDONESIAN = "gue udah capek banget sama kerjaan ini"


@pytest.fixture
def judge(project, add, exported):
    def statuses(*records):
        add(*records)
        filter_posts(project)
        return [post["status"] for post in exported(project)]

    return statuses


def test_each_rule_gives_its_reason(judge):
    expected = {
        LONG: "kept",
        "https://t.co/abc": "url-only",
        "@ali https://t.co/def 👉": "url-only",
        "@seorang_yang_panjang takpe je https://t.co/abc": "short",
        "tak nak la": "kept",
        "tak nak 2": "short",
        f"@ali {LONG.upper()}!! https://t.co/xyz": "repeat",
        LONG.replace("mak", "ayah").replace("lebat", "renyai"): "repeat",
        f"RT @ali: {LONG[:70]}…": "repeat",
        "kau memang bodoh": "kept",
        "kau memang pandai": "kept",
        INDONESIAN: "non-malay",
        "😂" * 12: "non-malay",
    }
    assert dict(zip(expected, judge(*expected), strict=True)) == expected


def test_a_short_post_does_not_make_its_longer_copy_a_repeat(judge):
    assert judge("tak nak", "tak nak!!!!!") == ["short", "kept"]


def test_retweets_and_edits_are_repeats_whatever_their_words(judge):
    def post(number, text, **fields):
        return {"id": str(10**18 + number), "text": text, "conversation_id": "1"} | fields

    def retweet_of(number):
        return {"referenced_tweets": [{"type": "retweeted", "id": str(10**18 + number)}]}

    assert judge(
        post(1, LONG),
        post(2, OTHER, edit_history_tweet_ids=[str(10**18 + 1), str(10**18 + 2)]),
        post(3, "RT @a: esok cuti, jom lepak", **retweet_of(9)),
        post(4, "RT @a: esok cuti, jom…", **retweet_of(9)),
        post(9, "esok cuti, jom lepak kedai mamak"),
    ) == ["repeat", "kept", "kept", "repeat", "repeat"]
    edit = {"edit_history_tweet_ids": [str(10**18 + 1)]}
    # The newest version need not come last, and a retweet keeps no withdrawn words in.
    assert judge(
        post(6, "malam ni hujan lebat, jangan lupa bawa payung", **edit),
        post(5, "petang ni panas betul, nak minum air kelapa", **edit),
        post(7, f"RT @a: {OTHER}", **retweet_of(2)),
    ) == ["repeat", "repeat", "kept", "repeat", "repeat", "kept", "repeat", "repeat"]


@pytest.mark.parametrize("kept_characters", [70, 85])
def test_the_original_is_kept_over_cut_retweets_that_came_first(
    project, judge, exported, kept_characters
):
    retweets = [f"RT @a{n}: {LONG[:kept_characters]}…" for n in range(60)]
    assert judge(*retweets) == ["kept"] + ["repeat"] * 59
    assert judge(LONG) == ["repeat"] * 60 + ["kept"]
    *copies, original = exported(project)
    assert {copy["repeat_of"] for copy in copies} == {original["id"]}


def test_ids_show_the_original_of_a_cut_retweet(judge):
    original = {"id": str(10**18), "text": OTHER, "conversation_id": "1"}
    source = [{"type": "retweeted", "id": original["id"]}]
    retweet = {"id": str(10**18 + 1), "text": f"RT @a: {OTHER[:24]}…", "referenced_tweets": source}
    assert judge(retweet, original) == ["repeat", "kept"]


def test_later_imports_are_checked_against_earlier_ones(project, add, judge, exported):
    judge(LONG)
    add(f"{LONG} weh", OTHER)
    assert funnel(project).new == 2
    filter_posts(project)
    first, copy, other = exported(project)
    assert (first["status"], copy["repeat_of"], other["status"]) == ("kept", first["id"], "kept")


def test_a_restored_post_stays_restored(project, judge, saring):
    def collect(*arguments):
        return saring("-C", project.root, "collect", *arguments)

    judge(INDONESIAN, "semoga cepat sembuh ya bapak", LONG)
    doubtful, certain = collect("rejects", "--json").json["rejects"]
    assert certain["text"] == INDONESIAN and certain["malay_score"] < doubtful["malay_score"]
    assert doubtful["id"] in collect("rejects", "--limit", 1).out
    assert "Restored 1 post." in collect("restore", doubtful["id"]).out
    after = collect("filter", "--json").json
    assert (after["kept"], after["restored"], after["dropped"]["non-malay"]) == (2, 1, 1)
    assert [post.id for post in doubtful_rejects(project)] == [certain["id"]]
    collect("restore", doubtful["id"], "--undo")
    assert funnel(project).kept == 1


def test_an_unknown_id_restores_nothing(project, judge):
    judge({"id": "a", "text": INDONESIAN})
    with pytest.raises(InputError, match="has the id b:"):
        restore_posts(project, ["a", "b"])
    assert funnel(project).kept == 0


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("malay_threshold = 0.5", "malay_threshold = 0", 4),
        ('language = "saring"', 'language = "off"', 4),
        pytest.param('language = "saring"', 'language = "langdetect"', 2, marks=pytest.mark.slow),
        ("min_characters = 10", "min_characters = 200", 0),
    ],
)
def test_settings_change_the_verdicts(project, add, configured, old, new, kept):
    formal = "pemerintah sudah bisa menyelesaikan masalah tersebut karena uangnya ada"
    add(LONG, formal, "what a lovely morning this is", "😂" * 12)
    assert filter_posts(project).kept == 1
    assert filter_posts(configured(old, new)).kept == kept


def test_the_funnel_is_printed_with_the_next_step(project, add, saring, tmp_path):
    assert "Next: saring collect import" in saring("-C", project.root, "collect", "filter").out
    add(LONG, LONG, "ok", INDONESIAN)
    lines = [
        line.split() for line in saring("-C", project.root, "collect", "filter").out.splitlines()
    ]
    assert [line[-1] for line in lines[1:6]] == ["4", "4", "3", "2", "1"]
    assert lines[-1][:4] == ["Next:", "saring", "annotate", "new"]
    assert export_posts(project, tmp_path / "kept.csv", status="kept").posts == 1
    with pytest.raises(InputError, match="did you mean 'repeat'"):
        export_posts(project, tmp_path / "kept.csv", status="repeats")


@pytest.mark.slow
def test_every_real_tweet_is_kept_or_has_a_reason(project, data):
    assert import_posts(project, data / "raw/mixed-tweets.csv").added == 56_673
    result = filter_posts(project)
    assert result.kept + sum(result.dropped.values()) == 56_673
    assert 25_000 < result.kept < 35_000 and result.dropped["repeat"] > 2_000
    assert filter_posts(project) == result
