import logging
import sqlite3
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st

from saring.collect import funnel, list_imports, undo_import
from saring.collect.sources.x import search
from saring.collect.sources.x.queries import RECENT_SEARCH, order_for
from saring.collect.x import count_x, search_x
from saring.core import InputError, ProjectError, ServerError

PROBLEM = "https://api.x.com/2/problems/"
GILA = {"keywords": ["gila"]}


def test_a_quota_keeps_a_common_keyword_from_drowning_a_rare_one(x, project, exported):
    x.publish("bangsat", 30, age=timedelta(days=2))
    x.publish("gila", 400)
    bought = search_x(project, keywords=["gila", "bangsat"], max_posts=100)
    assert bought.by_keyword == {"gila": 50, "bangsat": 30}
    assert (bought.read, bought.added, bought.price, bought.more) == (80, 80, 0.4, True)
    post = exported(project)[0]
    assert (post["source"], post["keywords"], post["author_id"]) == (
        "X recent search",
        ["gila"],
        "77",
    )
    assert "note_tweet" in x.requests[0]["tweet.fields"]


@pytest.mark.parametrize("cap", [10, 19, 105, 209])
def test_the_cap_is_met_exactly(x, project, cap):
    x.publish("gila", 300)
    assert search_x(project, **GILA, max_posts=cap).read == len(x.sold) == cap


def test_the_default_keywords_are_each_asked_for(x, project):
    search_x(project)
    assert [asked["query"] for asked in x.requests][::13] == [
        "(bodoh) -is:retweet",
        "(lembab) -is:retweet",
    ]
    assert list_imports(project) == []


@given(st.lists(st.text('abc "\\:-()OR', min_size=1, max_size=30), max_size=120))
def test_queries_fit_the_limit_and_no_keyword_acts_as_an_operator(project, keywords):
    order = order_for(project, RECENT_SEARCH, [*keywords, "a"], None, None, together=True)
    assert all(len(query) <= 512 for query in order.queries)
    terms = [term for query in order.queries for term in query[1 : query.rindex(")")].split(" OR ")]
    assert [term.strip('"') for term in terms] == order.keywords
    assert all(term.isalpha() or term.count('"') == 2 for term in terms)


def test_a_long_list_is_split(x, project, exported):
    x.publish("kata0", 5), x.publish("kata199", 5)
    bought = search_x(project, keywords=[f"kata{n}" for n in range(200)], together=True)
    assert (bought.added, len(x.requests)) == (10, 5)
    assert "kata199" in exported(project)[-1]["text"]


def test_an_interrupted_search_resumes_and_buys_no_page_twice(x, project):
    x.publish("gila", 350)
    x.script = [None, "empty", None, (402, {"title": "CreditsDepleted"})]
    with pytest.raises(ServerError, match="credits"):
        search_x(project, **GILA)
    assert funnel(project).collected == 200
    bought = search_x(project, **GILA)
    assert (bought.resumed, bought.read, funnel(project).collected) == (True, 150, 350)
    assert sorted(x.sold) == sorted(post["id"] for post in x.posts)
    assert [(source.posts, source.paid_for) for source in list_imports(project)] == [(350, 350)]


def test_a_page_and_its_cursor_are_stored_together_or_not_at_all(x, project):
    x.publish("gila", 150)
    with project.write() as db:
        db.execute(
            "CREATE TRIGGER crash BEFORE INSERT ON x_cursors WHEN new.read > 100 "
            "BEGIN SELECT RAISE(ABORT, 'crash'); END"
        )
    with pytest.raises(Exception, match="crash"):
        search_x(project, **GILA)
    assert funnel(project).collected == 100
    with project.write() as db:
        db.execute("DROP TRIGGER crash")
    assert search_x(project, **GILA).added == 50


def test_later_runs_read_newer_or_older_posts_but_none_again(x, project):
    x.publish("gila", 45)
    assert search_x(project, **GILA, max_posts=20).read == 20
    assert search_x(project, **GILA, max_posts=20).read == 0
    x.publish("gila", 25, age=timedelta(minutes=5))
    assert search_x(project, **GILA, max_posts=20).read == 20
    older = [search_x(project, **GILA, older=True) for _ in range(3)]
    assert [(run.read, run.more) for run in older] == [(5, True), (25, False), (0, False)]
    assert len(set(x.sold)) == len(x.sold) == 70
    assert search_x(project, **GILA, restart=True).known == 70


def test_a_since_id_older_than_a_week_is_not_sent(x, project):
    x.publish("gila", age=timedelta(days=8))
    search_x(project, **GILA), search_x(project, **GILA)
    assert "since_id" not in x.requests[-1]


def test_the_archive_takes_malaysian_dates_and_one_request_a_second(x, project):
    x.publish("gila", 30, age=datetime.now(UTC) - datetime(2020, 3, 5, tzinfo=UTC))
    x.publish("gila", 30)
    dates = {"archive": True, "since": "2020-03-01", "until": "2020-04-01T12:00Z", "max_posts": 20}
    assert [search_x(project, **GILA, **dates).read for _ in range(3)] == [20, 10, 0]
    asked = x.requests[0]
    assert (asked["start_time"], asked["end_time"]) == (
        "2020-02-29T16:00:00Z",
        "2020-04-01T12:00:00Z",
    )
    assert (asked["route"], x.pauses) == ("search/all", [1, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"since": "2020-01-01"}, "add --archive"),
        ({"archive": True}, "add --since"),
        ({"since": "1/2/2020"}, "is no date"),
        ({"until": "2999-01-01"}, "not yet past"),
        ({"archive": True, "since": "2020-02-01", "until": "2020-01-01"}, "must come after"),
        ({"max_posts": 5}, "10 or more"),
        ({"keywords": [" "]}, "no keywords"),
        ({"keywords": ["a" * 600]}, "512 characters"),
        ({"together": True, "per_keyword": 20}, "leave out --per-keyword"),
        ({"older": True, "restart": True}, "give only one"),
        ({"older": True}, "nowhere to go on from"),
    ],
)
def test_a_mistake_costs_no_request(x, project, options, message):
    with pytest.raises(InputError, match=message):
        search_x(project, **options)
    assert x.requests == []


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((400, {"errors": [{"message": "Bad operator"}]}), "Bad operator.*check the keywords"),
        ((401, {"title": "Unauthorized"}), "X_BEARER_TOKEN"),
        ((402, {"title": "CreditsDepleted"}), "buy more"),
        ((403, {"type": PROBLEM + "client-forbidden"}), "developer console"),
        ((403, [1]), "developer console"),
        ((429, {"type": PROBLEM + "usage-capped"}, {"x-rate-limit-remaining": 9}), "usage cap"),
        ((302, "", {"Location": "/login"}), "login page"),
        ((200, {"errors": [{"detail": "Try later"}]}), "only an error .Try later"),
    ],
)
def test_a_final_refusal_stops_at_once_and_leaves_nothing(x, project, answer, message):
    x.script = [answer]
    with pytest.raises(ServerError, match=message):
        search_x(project)
    assert (len(x.requests), x.pauses, list_imports(project)) == (1, [], [])


@pytest.mark.parametrize(
    ("headers", "pause"),
    [
        (lambda: {"x-rate-limit-reset": int(time.time()) + 300}, 300),
        (lambda: {"x-rate-limit-reset": int(time.time()) + 300, "x-rate-limit-remaining": 7}, 2),
        (dict, 61),
    ],
)
def test_a_rate_limit_is_waited_out(x, project, headers, pause):
    x.publish("gila")
    x.script = [(429, {"type": PROBLEM + "rate-limit-exceeded"}, headers())]
    assert search_x(project, **GILA).added == 1
    assert x.pauses == [pytest.approx(pause, rel=0.05)]


@pytest.mark.parametrize(
    "fault",
    [
        (503, "Busy"),
        (200, "<html>"),
        (200, [1]),
        "cut",
        pytest.param("stall", marks=pytest.mark.slow),
    ],
)
def test_a_passing_fault_is_tried_again(x, project, impatient, fault):
    x.publish("gila")
    x.script = [fault]
    assert (search_x(project, **GILA).added, x.pauses[0]) == (1, 1)


@pytest.mark.parametrize(("fault", "tries"), [((500, {}), 6), ((200, "<html>"), 6), ((429, {}), 6)])
def test_retries_are_bounded(x, project, fault, tries):
    x.script = [fault] * 50
    with pytest.raises(ServerError, match="keeps failing"):
        search_x(project)
    assert len(x.requests) == tries


def test_a_page_that_points_to_itself_ends_the_search(x, project):
    x.script = [(200, {"meta": {"next_token": "a"}})] * 50
    with pytest.raises(ServerError, match="same page"):
        search_x(project, **GILA)


def test_data_beside_errors_is_kept_whole(x, project, exported, caplog):
    post = x.publish("gila", note_post={"text": "gila &amp; panjang"})
    x.script = [(200, {"data": [post], "errors": [{"detail": "No such post"}], "meta": {}})]
    search_x(project, **GILA)
    assert exported(project)[0]["text"] == "gila & panjang"
    assert "No such post" in caplog.text


def test_a_forgotten_post_stays_out(x, project, forget):
    forget(x.publish("gila", 3)["id"], None)
    bought = search_x(project, **GILA)
    assert (bought.added, bought.skipped) == (2, 1)


def test_the_token_reaches_no_log_message_or_file(x, project, saring, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    x.publish("gila")
    outcomes = [saring("-C", project.root, "collect", "search")]
    for token in ("a-token-for-tests-2", "a-token-for-tests\nsecond line", ""):
        monkeypatch.setenv("X_BEARER_TOKEN", token)
        outcomes.append(saring("-C", project.root, "collect", "search"))
        assert (outcomes[-1].status, "X_BEARER_TOKEN" in outcomes[-1].err) == (1, True)
    assert "1 added" in outcomes[0].out
    assert "a-token" not in caplog.text + repr(outcomes)
    assert b"a-token" not in project.database.read_bytes()


def test_two_buyers_cannot_run_at_once(project):
    project.cache.mkdir()
    with FileLock(project.cache / "x.lock"), pytest.raises(ProjectError, match="is running"):
        search_x(project)


def test_paid_posts_are_not_undone_by_accident(x, project):
    x.publish("gila", 12)
    number = search_x(project, **GILA).number
    with pytest.raises(InputError, match="12 posts that were paid for"):
        undo_import(project, number)
    assert undo_import(project, number, paid=True).removed == 12


def test_count_prices_everything_and_the_capped_search(x, project, saring):
    x.publish("gila", 401), x.publish("bangsat", 30)
    options = ["--keywords", "gila,bangsat", "--max-posts", 100, "--json"]
    assert saring("-C", project.root, "collect", "count", *options).json == {
        "posts": 431,
        "price": 2.155,
        "by_keyword": {"gila": 401, "bangsat": 30},
        "would_read": 80,
        "would_cost": 0.4,
        "price_of_counting": 0.01,
    }
    archive = count_x(project, **GILA, archive=True, since="2020-01-01")
    assert (archive.posts, archive.price_of_counting) == (401, 0.02)
    assert x.sold == []


def test_a_post_is_charged_once_in_a_utc_day(x, project):
    x.publish("gila bangsat", 20)
    bought = search_x(project, keywords=["gila", "bangsat"])
    assert (bought.read, bought.price) == (40, 0.1)
    assert search_x(project, **GILA, restart=True).price == 0
    with project.write() as db:
        db.execute("UPDATE imports SET at = datetime(at, '-1 day')")
    assert [search_x(project, **GILA, restart=True).price for _ in range(2)] == [0.1, 0]
    assert [source.paid_for for source in list_imports(project)] == [20, 0, 20, 0]


def test_other_dates_that_overlap_are_not_bought_again_unasked(x, project):
    x.publish("gila", 30)
    search_x(project, **GILA)
    since = (datetime.now(UTC) - timedelta(days=3)).date().isoformat()
    with pytest.raises(InputError, match="charge for its posts again"):
        search_x(project, **GILA, since=since)
    assert len(x.sold) == 30
    assert search_x(project, **GILA, since=since, restart=True).known == 30


def test_a_paid_page_outwaits_another_writer(x, project, monkeypatch):
    monkeypatch.setattr("saring.core.store.WAIT_SECONDS", 0.01)
    x.publish("gila", 30)
    blocker = sqlite3.connect(project.database, isolation_level=None, check_same_thread=False)

    def fetch_while_another_writes(*arguments):
        blocker.execute("BEGIN IMMEDIATE")
        threading.Timer(0.3, blocker.close).start()
        return page(*arguments)

    page = search._page
    monkeypatch.setattr(search, "_page", fetch_while_another_writes)
    assert search_x(project, **GILA).added == len(x.sold) == 30
