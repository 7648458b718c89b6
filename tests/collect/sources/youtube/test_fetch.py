import json
import re
import shlex
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import openpyxl
import pytest

from saring import annotate
from saring.collect import (
    export_posts,
    filter_posts,
    import_posts,
    list_imports,
    look_up,
    plan_lookup,
    undo_import,
)
from saring.collect.sources.youtube import api
from saring.collect.sources.youtube.api import video_id
from saring.collect.youtube import collect_youtube
from saring.core import InputError, ServerError, init_project
from saring.core.store import MIGRATIONS
from saring.core.tables import read_table
from saring.corpus import import_corpus
from saring.workflow import forget, plan_forgetting, status


@pytest.fixture
def busy(youtube):
    """A video with three pages of threads, of which two have more replies than they carry."""
    video = youtube.video(threads=230)
    for thread, replies in zip(youtube.videos[video][::100], (250, 5, 6), strict=True):
        for _ in range(replies):
            youtube.comment(video, to=thread)
    return video


@pytest.fixture
def whole(youtube, project, exported):
    def check():
        wanted = {key: comment["text"] for key, comment in youtube.comments().items()}
        assert {post["id"]: post["text"] for post in exported(project)} == wanted

    return check


@pytest.mark.parametrize(
    "name",
    [
        "a-_Bcdefgh1",
        "https://www.youtube.com/watch?v=a-_Bcdefgh1",
        "youtube.com/watch?app=desktop&v=a-_Bcdefgh1&t=75s&list=PLx",
        " https://m.youtube.com/watch?v=a-_Bcdefgh1#t=3 ",
        "https://youtu.be/a-_Bcdefgh1?si=abc",
        "HTTPS://YOUTUBE.COM/shorts/a-_Bcdefgh1",
        "https://www.youtube.com/live/a-_Bcdefgh1?feature=share",
        "https://www.youtube-nocookie.com/embed/a-_Bcdefgh1",
        "https://www.youtube.com/attribution_link?u=%2Fwatch%3Fv%3Da-_Bcdefgh1",
    ],
)
def test_every_form_of_link_names_the_video(name):
    assert video_id(name) == "a-_Bcdefgh1"


def test_other_names_are_refused_before_any_request(project, youtube):
    for name, cure in {
        "https://www.youtube.com/@saluran": "--channel",
        "https://example.com/watch?v=a-_Bcdefgh1": "its link",
        "https://youtu.be/a-_Bcdefgh12": "its link",
    }.items():
        with pytest.raises(InputError, match=cure):
            collect_youtube(project, name)
    with pytest.raises(InputError, match="No video is named"):
        collect_youtube(project)
    assert not youtube.paths


def test_it_gets_every_reply_with_its_context(project, youtube, busy, whole, exported):
    done = collect_youtube(project, busy)
    whole()
    assert (done.added, done.known, done.videos, done.stopped) == (491, 0, 1, False)
    assert youtube.calls == {"videos": 1, "commentThreads": 3, "comments": 4}
    assert done.estimate.units <= done.units == 8 <= done.estimate.most_units
    reply = next(post for post in exported(project) if post["parent"])
    assert reply["id"].startswith(reply["parent"])
    assert (reply["platform"], reply["thread"]) == ("youtube", busy)
    assert (reply["title"], reply["created_at"]) == (f"Tajuk {busy}", "2026-03-01T12:00:00+00:00")
    assert reply["url"] == f"https://www.youtube.com/watch?v={busy}&lc={reply['id']}"


@pytest.fixture
def recheck(project, tmp_path):
    def run():
        export_posts(project, tmp_path / "posts.jsonl")
        return look_up(project, plan_lookup(project, tmp_path / "posts.jsonl", recheck=True))

    return run


def test_a_later_run_adds_only_what_is_new(project, youtube, busy, whole):
    collect_youtube(project, busy)
    assert (collect_youtube(project, busy).added, len(list_imports(project))) == (0, 1)
    youtube.comment(busy)
    youtube.comment(busy, to=youtube.videos[busy][1])  # under an old thread, on the last page
    again = collect_youtube(project)
    assert again.added == 2 and again.estimate.units <= again.units <= again.estimate.most_units
    whole()


def test_a_deletion_hides_no_new_reply(project, youtube, busy):
    collect_youtube(project, busy)
    long, short, *_ = youtube.videos[busy]
    del youtube.videos[busy][2], long["replies"][9]
    youtube.comment(busy, to=short)
    youtube.comment(busy, to=long)
    assert collect_youtube(project, busy).added == 2


def test_refresh_also_reads_the_videos_that_a_stopped_run_finished(project, youtube, busy):
    videos = [youtube.video(threads=1), busy]
    for refresh in (False, True):
        assert collect_youtube(project, videos, max_units=3).waiting == 1
        youtube.comment(videos[0], f"baharu {refresh}")
        assert collect_youtube(project, videos, refresh=refresh).videos == 1 + refresh


@pytest.mark.parametrize("by", ["lookup", "video"])
def test_an_edit_is_a_new_version_and_votes_stay_with_the_old(
    project, youtube, invent, write_csv, exported, recheck, tmp_path, by
):
    *texts, later = invent(4)
    video = youtube.video(texts=texts)
    collect_youtube(project, video)
    _, spaced, edited = youtube.videos[video]
    votes = write_csv("votes.csv", ["id", "ali", "mei"], [(edited["id"], "hate", "hate")])
    annotate.import_votes(project, votes, "r1")
    edited["text"], spaced["text"] = later, f" {spaced['text']}\n"
    again = recheck if by == "lookup" else lambda: collect_youtube(project)
    assert [again().edited, again().edited] == [1, 0]
    filter_posts(project)
    first, _, _, version = exported(project)
    assert (first["text"], version["text"], version["status"]) == (texts[2], later, "repeat")
    assert version["edit_of"] == first["id"] == edited["id"]
    assert all(version[key] == first[key] for key in ("thread", "title", "url"))
    annotate.export_votes(project, tmp_path / "votes.csv")
    assert {row.cells["item"] for row in read_table(tmp_path / "votes.csv").rows} == {first["id"]}

    youtube.videos[video].remove(edited)
    assert recheck().gone == [first["id"]]
    forget(project, plan_forgetting(project, [first["id"]], keep_copies=True))
    youtube.videos[video].append(edited)
    collect_youtube(project, video)
    assert len(exported(project)) == 2


def test_the_newest_version_is_kept_until_one_is_in_use(
    project, youtube, invent, write_csv, exported, recheck, tmp_path
):
    def kept(project=project):
        filter_posts(project)
        return [post for post in exported(project) if post["status"] == "kept"]

    def kept_after_edit(text):
        youtube.videos[video][0]["text"] = text
        assert [recheck().edited, recheck().edited] == [1, 0]
        return [post["text"] for post in kept()]

    first, second, third = invent(3)
    collect_youtube(project, video := youtube.video(texts=[first]))
    assert kept_after_edit(second) == [second]
    assert kept_after_edit("maaf") == []
    assert kept_after_edit(first) == [first]
    import_posts(other := init_project(tmp_path / "other"), tmp_path / "posts.jsonl")
    assert [post["id"] for post in kept(other)] == [kept()[0]["id"]]
    votes = write_csv("votes.csv", ["id", "ali", "mei"], [(kept()[0]["id"], "hate", "hate")])
    annotate.import_votes(project, votes, "r1")
    assert kept_after_edit(third) == [first]


def test_bold_type_in_a_file_is_no_edit(project, youtube, write_csv, recheck):
    (comment,) = youtube.videos[youtube.video(texts=["baris satu\nbaris *dua* ni"])]
    rows = [(comment["id"], "baris satu<br>baris <b>dua</b> ni")]
    import_posts(project, write_csv("saved.csv", ["id", "text"], rows), platform="youtube")
    assert recheck().edited == 0
    comment["text"] = "baris satu\nbaris *tiga* ni"
    assert recheck().edited == 1


def test_a_shared_version_joins_only_while_the_comment_has_its_text(
    project, youtube, invent, write_csv, exported, recheck, tmp_path
):
    texts = iter(invent(5))
    collect_youtube(project, video := youtube.video(texts=[next(texts), next(texts)]))
    unchanged, changed = youtube.videos[video]
    unchanged["text"], changed["text"] = next(texts), next(texts)
    recheck()
    versions = {post["text"]: post["id"] for post in exported(project) if post["edit_of"]}
    shared = write_csv("shared.csv", ["id", "label"], [(key, "hate") for key in versions.values()])
    lost, changed["text"] = versions[changed["text"]], next(texts)
    receiver = init_project(tmp_path / "receiver")
    done = look_up(receiver, plan_lookup(receiver, shared))
    assert (done.found, done.gone, done.left) == (1, [lost], 0)
    joined = import_corpus(receiver, shared)
    assert (joined.added, joined.missing) == (1, 1)
    assert [post["text"] for post in exported(receiver)] == [unchanged["text"]]
    assert collect_youtube(receiver, video).added == 1
    # What is listed as gone gets erased, so a version that the project has must not be.
    assert look_up(project, plan_lookup(project, shared, recheck=True)).gone == []


def test_a_bookmark_of_format_5_is_estimated_by_what_is_left(project, youtube, busy):
    held = collect_youtube(project, busy, max_units=4).added
    with project.write() as db:
        db.execute("UPDATE youtube_videos SET counted = 491")
        db.execute((MIGRATIONS / "6" / "youtube.sql").read_text(encoding="utf-8"))
    assert collect_youtube(project, busy).estimate.comments == 491 - held > 100


@pytest.mark.parametrize("refusal", [(404, "commentNotFound"), (403, "forbidden")])
def test_a_missing_comment_is_gone_and_its_neighbours_are_not(project, youtube, recheck, refusal):
    video = youtube.video(threads=60)
    collect_youtube(project, video)
    youtube.missing, deleted = refusal, youtube.videos[video].pop(30)
    done = recheck()
    assert (done.found, done.gone, done.left) == (59, [deleted["id"]], 0)


def test_a_key_that_is_forbidden_everything_makes_no_comment_gone(
    project, youtube, recheck, monkeypatch
):
    collect_youtube(project, youtube.video(threads=3))
    monkeypatch.setattr(
        youtube.RequestHandlerClass, "videos", lambda _: youtube.refusal(403, "forbidden")
    )
    youtube.script = [youtube.refusal(403, "forbidden")] * 9
    with pytest.raises(ServerError, match="holds your key"):
        recheck()


def test_a_spent_search_quota_is_named_and_not_retried(project, youtube, saring):
    youtube.refused["search"] = 429, "rateLimitExceeded", "Limit 'Search Queries per day' exceeded"
    ran = saring("-C", project.root, "collect", "youtube", "--search", "ayam")
    assert "quota is spent" in ran.out and youtube.calls["search"] == 1


def without(value, field, instead):
    if isinstance(value, list):
        return [without(entry, field, instead) for entry in value]
    if not isinstance(value, dict):
        return value
    kept = {key: without(inner, field, instead) for key, inner in value.items() if key != field}
    return kept | (instead if field in value else {})


@pytest.mark.parametrize(
    "field",
    [
        "id",
        "snippet",
        "topLevelComment",
        "totalReplyCount",
        "replies",
        "textDisplay",
        "statistics",
        "contentDetails",
        "videoId",
        "uploads",
        "authorChannelId",
    ],
)
def test_an_item_may_lack_any_field(project, youtube, recheck, field):
    video = youtube.video(threads=2)
    for _ in range(6):
        youtube.comment(video, to=youtube.videos[video][0])
    collect_youtube(project, video)
    for instead, where in (({}, "comment"), ({field: None}, "comment"), ({}, "")):
        youtube.spoil = lambda resource, body, instead=instead, where=where: (
            without(body, field, instead) if resource.startswith(where) else body
        )
        for request in ({"search": "video"}, {"channel": "@saluran"}):
            with suppress(InputError):  # No video can be told.
                done = collect_youtube(project, **request)
                assert (done.added, done.edited) == (0, 0)
                assert done.known == 8 or field not in ("totalReplyCount", "replies", "statistics")
        assert recheck().gone == []


@pytest.mark.parametrize("daily", [3, 5])
def test_it_stops_with_the_quota_and_goes_on_next_day(project, youtube, busy, whole, daily):
    youtube.video(threads=120)
    days = []
    while not days or days[-1].stopped:
        youtube.quota = daily
        days.append(collect_youtube(project, search="video"))
        steps = [status(project).next, *(step.command for step in status(project).also)]
        assert ("saring collect youtube" in steps) == days[-1].stopped
        assert len(days) < 12
    whole()
    assert youtube.calls["search"] == 1
    assert sum(day.added for day in days) == 611 and days[-1].resumed


def test_a_run_keeps_within_its_own_cap(project, youtube, busy, saring):
    ran = saring("-C", project.root, "collect", "youtube", busy, "--max-units", 4)
    assert youtube.calls.total() == 4
    assert "about 5 of the day's 10,000 units" in ran.err and "--max-units is reached" in ran.out


def test_a_token_that_has_expired_starts_the_video_again(project, youtube, busy, whole):
    collect_youtube(project, busy, max_units=4)
    with project.write() as db:
        assert db.execute("UPDATE youtube_videos SET page_token = 'old' WHERE page_token").rowcount
    collect_youtube(project, busy)
    whole()


def test_a_dry_run_asks_for_no_comment_and_keeps_nothing(project, youtube, busy):
    done = collect_youtube(project, busy, dry_run=True)
    assert (done.estimate.comments, done.waiting, {*youtube.calls}) == (491, 0, {"videos"})


@pytest.mark.parametrize(
    "name", ["@saluran", "https://www.youtube.com/@saluran/videos", "UC" + "c" * 22]
)
def test_a_channel_passes_over_closed_videos_and_counts_them(project, youtube, name, caplog):
    _, off, members, *_ = [youtube.video(threads=1) for _ in range(60)]
    youtube.refused = {off: (403, "commentsDisabled"), members: (403, "forbidden")}
    done = collect_youtube(project, channel=name, max_videos=55)
    assert (done.added, done.comments_off, done.unavailable) == (53, [off], [members])
    assert done.waiting == done.searches == 0 and "--max-videos" in caplog.text


def test_a_video_or_thread_that_keeps_failing_holds_up_no_other(
    project, youtube, busy, caplog, saring
):
    failing, last = youtube.video(threads=1), youtube.video(threads=1)
    youtube.refused = {failing: (400, "processingFailure")}
    youtube.script = [None, youtube.refusal(403, "forbidden")]
    done = collect_youtube(project, [busy, failing, last])
    assert (done.added, done.unavailable, done.failed) == (491 - 6 + 1, [], [failing])
    assert "withholds the replies" in caplog.text
    ran = saring("-C", project.root, "collect", "youtube", failing)
    assert ran.status == 1 and "again later" in ran.out and "deleted" not in ran.out + ran.err
    youtube.refused = {}
    assert collect_youtube(project).added == 6 + 1


def test_what_does_not_exist_is_an_error(project, youtube):
    with pytest.raises(InputError, match="no channel"):
        collect_youtube(project, channel="@tiada")
    with pytest.raises(InputError, match="private, deleted"):
        collect_youtube(project, "a-_Bcdefgh1")
    assert status(project).next != "saring collect youtube"


def test_passing_faults_and_empty_pages_lose_nothing(project, youtube, busy, whole, monkeypatch):
    monkeypatch.setattr(api, "TIMEOUT_SECONDS", 1)
    limited = youtube.refusal(403, "rateLimitExceeded")
    youtube.script = ["empty", (503, "down"), "stall", None, limited, (200, "<html>"), "empty"]
    youtube.script += [None, youtube.refusal(400, "processingFailure")] * 2
    collect_youtube(project, busy)
    whole()
    assert not youtube.script


def test_a_lasting_fault_stops_it_and_keeps_the_rest(project, youtube, busy, whole, exported):
    youtube.script = [None, *[(500, {})] * 4]
    with pytest.raises(ServerError, match="keeps failing"):
        collect_youtube(project, busy)
    assert len(exported(project)) == 100
    youtube.script = [youtube.refusal(403, "accessNotConfigured")]
    with pytest.raises(ServerError, match=r"accessNotConfigured.*enabled"):
        collect_youtube(project, busy)
    collect_youtube(project, busy)
    whole()


def test_a_killed_run_ends_as_if_it_had_never_been(project, youtube, busy, whole):
    reached = threading.Event()
    youtube.script = [None] * 4 + [lambda: reached.set() or "stall"]
    command = [sys.executable, "-m", "saring.cli", "-C", project.root, "collect", "youtube", busy]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        assert reached.wait(120)
        process.kill()
    assert collect_youtube(project, busy).units == 5  # not the 8 of a whole run
    whole()


def test_the_key_reaches_no_link_file_or_message(project, youtube, busy, saring, monkeypatch):
    ran = saring("-C", project.root, "collect", "youtube", busy, "--json")
    stored = b"".join(path.read_bytes() for path in project.root.rglob("*") if path.is_file())
    assert ran.json["added"] == 491 and youtube.key.encode() not in stored
    assert youtube.key not in ran.out + ran.err + "".join(youtube.paths)
    for wrong in ("wrong-secret", "secret\nwith a break"):
        monkeypatch.setenv("YOUTUBE_API_KEY", wrong)
        ran = saring("-C", project.root, "collect", "youtube", busy)
        assert "YOUTUBE_API_KEY" in ran.error and "secret" not in ran.err


def test_undone_comments_come_back_and_erased_ones_do_not(project, youtube, busy, exported):
    undo_import(project, collect_youtube(project, busy).number)
    assert collect_youtube(project, busy).added == 491
    post = exported(project)[0]
    forget(project, plan_forgetting(project, [post["url"]]))
    youtube.comments()[post["id"]]["text"] = "disunting"
    done = collect_youtube(project, busy)
    assert (done.added, done.skipped) == (0, 1)


def test_saved_pages_read_as_the_live_ones(project, youtube, write, exported, tmp_path):
    video = youtube.video(texts=["aku <3 kau & dia"])
    youtube.comment(video, "2 < 5", to=youtube.videos[video][0])
    page = api.YouTube().get("commentThreads", videoId=video)
    assert "&lt;" in json.dumps(page)
    collect_youtube(project, video)
    for number, saved in enumerate([page, [page], page["items"]]):
        other = init_project(tmp_path / f"other-{number}")
        import_posts(other, write("saved.json", json.dumps(saved, indent=1)))
        for key in ("id", "text", "parent", "url", "created_at", "author_id", "platform"):
            assert [post[key] for post in exported(other)] == [
                post[key] for post in exported(project)
            ]


def test_the_how_to_leads_from_a_link_to_a_round(youtube, saring, invent, tmp_path, monkeypatch):
    youtube.videos["VIDEO_ID_11"] = youtube.videos.pop(youtube.video(texts=invent(150)))
    page = Path(__file__).parents[4] / "docs" / "how-to" / "youtube.md"
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks).splitlines():
        program, *arguments = shlex.split(line.replace('"harga ayam"', "VIDEO"), comments=True)
        if program == "cd":
            monkeypatch.chdir(arguments[0])
        elif program == "saring":
            assert (ran := saring(*arguments)).status == 0, ran.err
    rows = [*openpyxl.load_workbook(next(Path("rounds").rglob("*.xlsx")))["posts"].values]
    assert len(rows) == 101 and "Tajuk VIDEO_ID_11" in rows[1]


def test_a_release_of_ids_is_looked_up_and_joined(
    project, youtube, saring, invent, write_csv, tmp_path
):
    video = youtube.video(texts=invent(60))
    collect_youtube(project, video)
    labels = [(key, "hate" if n % 2 else "non-hate") for n, key in enumerate(youtube.comments())]
    shared, gone = tmp_path / "shared.csv", tmp_path / "gone.csv"
    for command in (
        ["corpus", "import", write_csv("labels.csv", ["id", "label"], labels)],
        ["corpus", "release", "1.0.0"],
        ["corpus", "export", "1.0.0", shared],
    ):
        assert (ran := saring("-C", project.root, *command)).status == 0, ran.err
    assert "60 posts from YouTube will go without" in ran.out and "tak nak" not in shared.read_text(
        "utf-8"
    )
    deleted = youtube.videos[video].pop()["id"]
    receiver = ["-C", init_project(tmp_path / "receiver").root]
    assert "collect lookup" in saring(*receiver, "corpus", "import", shared).error
    youtube.quota = 1
    first = saring(*receiver, "collect", "lookup", shared, "--json")
    assert "2 units" in first.err and first.json["left"] == 10
    youtube.quota = 9
    second = saring(*receiver, "collect", "lookup", shared, "--json").json
    assert (second["gone"], second["found"] + second["known"]) == ([deleted], 59)
    joined = saring(*receiver, "corpus", "import", shared, "--keep-splits", "--json").json
    assert (joined["added"], joined["missing"]) == (59, 1)
    saring("-C", project.root, "collect", "lookup", project.releases, "--recheck", "--gone", gone)
    assert plan_forgetting(project, file=gone).posts == [deleted]
