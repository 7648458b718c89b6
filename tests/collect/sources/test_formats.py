import json
import tracemalloc
from pathlib import Path

import openpyxl
import pytest
from pandas import DataFrame

from saring.collect import export_posts, import_posts, list_imports
from saring.collect.sources import table_of_posts
from saring.core import InputError, init_project, open_project
from saring.core.posts.reading import Reading
from saring.core.tables import open_content
from saring.core.tables.content import zstd
from saring.corpus import import_corpus

CASES = Path(__file__).with_name("cases")
TIKTOK_ID = "7508169969612620561"


@pytest.fixture
def read(project, exported):
    """read(path, "id", "parent") imports a file, and gives those columns of all posts."""

    def columns(path, *names, **options):
        import_posts(open_project(project.root), path, **options)
        rows = [tuple(post[name] for name in names) for post in exported(project)]
        return rows if len(names) > 1 else [value for (value,) in rows]

    return columns


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("name", "platform", "posts", "replies"),
    [
        ("yt-dlp.info.json", "youtube", 5, 2),
        ("apify-tiktok-comments.json", "tiktok", 4, 1),
        ("apify-facebook-comments.xlsx", "facebook", 3, 0),
        ("reddit-comments.zst", "reddit", 3, 1),
    ],
)
def test_scrapers_files_need_no_options(data, read, name, platform, posts, replies):
    names = ("id", "parent", "platform", "created_at", "author", "thread", "metadata")
    ids, parents, platforms, *details = zip(*read(data / "exports" / name, *names), strict=True)
    assert platforms == (platform,) * posts and all(map(all, details))
    assert sum(parent in ids for parent in parents) == sum(map(bool, parents)) == replies
    assert not any(post_id.startswith("s-") for post_id in ids)


def test_youtube_comment_downloader(read, write):
    top = {"cid": "Ug" + "a" * 24, "text": "a <br> b", "time": "2 years ago", "author": "@ali"}
    top |= {"channel": "UC1", "votes": "3", "heart": False, "time_parsed": 1700000000.5}
    records = [top, top | {"cid": top["cid"] + ".b1", "text": "balas"}]
    expected = [
        (text, parent, "youtube", "UC1", "2023-11-14T22:13:20+00:00")
        for text, parent in (("a <br> b", None), ("balas", top["cid"]))
    ]
    for saved in (lines(*records), json.dumps({"comments": records}, indent=4)):
        names = ("text", "parent", "platform", "author_id", "created_at")
        assert read(write("a.json", saved), *names) == expected


def test_apifys_instagram_comments(read, write):
    post = {"postUrl": "https://www.instagram.com/p/Ab_1/", "timestamp": "2026-03-01T12:00:00.000Z"}
    reply = {"id": "17900000000000002", "text": "dua", "ownerUsername": "abu", "replies": []}
    post |= {"id": "17900000000000001", "text": "satu", "ownerUsername": "ali", "replies": [reply]}
    assert read(write("a.json", json.dumps([post])), "author", "parent", "platform", "thread") == [
        ("ali", None, "instagram", "Ab_1"),
        ("abu", post["id"], "instagram", None),
    ]


def test_zeeschuimers_tiktok(read, write):
    video = {"id": "7500000000000000001", "desc": "kapsyen", "createTime": 1748132065}
    video |= {"author": {"id": "6", "uniqueId": "ali"}, "video": {"playAddr": "signed"}}
    comment = {
        "cid": TIKTOK_ID,
        "aweme_id": video["id"],
        "text": "komen",
        "create_time": 1748132099,
    }
    comment |= {"user": {"unique_id": "abu"}, "reply_id": "75", "reply_to_reply_id": "0"}
    for record in (video, comment | {"digg_count": 4}):
        saved = write("a.ndjson", lines({"source_platform": "tiktok.com", "data": record}))
        posts = read(saved, "id", "text", "author", "parent", "thread", "platform", "metadata")
    assert [post[:-1] for post in posts] == [
        (video["id"], "kapsyen", "ali", None, video["id"], "tiktok"),
        (TIKTOK_ID, "komen", "abu", "75", video["id"], "tiktok"),
    ]
    assert [post[-1] for post in posts] == [{}, {"data.digg_count": "4"}]


def dump(path, count):
    options = {zstd.CompressionParameter.window_log: 31}
    with zstd.open(path, "wt", encoding="utf-8", options=options) as file:
        for n in range(count):
            record = {"id": f"c{n}", "body": f"{'bodoh' if n % 3 else 'baik'} &gt; {n}"}
            record |= {"subreddit": "Malaysia" if n % 1000 == 0 else "pics", "link_id": "t3_a"}
            record |= {"parent_id": "t3_a", "author": "[deleted]", "created_utc": "1634365189"}
            file.write(lines(record | {"padding": "x" * 600}))
    return path


def test_a_dump_is_narrowed_in_constant_memory(project, exported, tmp_path):
    peaks = []
    for count in (10_000, 60_000):
        path = dump(tmp_path / f"RC_{count}.zst", count)
        tracemalloc.start()
        (file,) = import_posts(project, path, subreddits=["r/malaysia"], keywords=["baik"]).files
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
    assert (file.added + file.known, file.left_out) == (20, 59_980)
    post = exported(project)[0]
    assert (post["text"], post["author"], post["parent"]) == ("baik > 0", None, None)
    assert list_imports(project)[0].source == "RC_10000.zst (r/malaysia; baik)"


def test_a_cut_dump_and_a_file_without_subreddits_are_refused(project, write, tmp_path):
    cut = write("cut.zst", dump(tmp_path / "a.zst", 500).read_bytes()[:-20])
    with pytest.raises(InputError, match="damaged Zstandard"):
        import_posts(project, cut)
    with pytest.raises(InputError, match="--subreddit"):
        import_posts(project, CASES / "day-first.csv", subreddits=["malaysia"])


def test_a_user_adds_a_format(project, read, write):
    with (project.root / "saring.toml").open("a", encoding="utf-8") as file:
        file.write(
            '[[formats]]\nname = "Forum"\nplatform = "lowyat"\nid = "no"\ntext = "isi.teks"\n'
        )
        file.write('url = "https://forum.example/{no}"\n')
    nested = write("a.json", lines({"no": 1, "isi": {"teks": "satu"}}))
    assert read(nested, "text", "platform", "url") == [
        ("satu", "lowyat", "https://forum.example/1")
    ]
    assert read(write("a.csv", "Tajuk besar\n\nNo;Isi Teks\n2;dua\n"), "id")[-1] == "2"


def test_the_youtube_table(read):
    top, reply, other = read(CASES / "youtube-table.csv", "text", "id", "parent", "created_at")
    assert top[0].endswith("weh\nbetul tak?") and reply[0].startswith("1:15 parking")
    assert "aku <3 bas" in other[0] and "2 < 5" in other[0]
    assert (reply[2], reply[3]) == (top[1], "2025-10-13T09:00:00")


def test_the_tiktok_table(read):
    first, *_ = read(CASES / "tiktok-table.csv", "id", "platform", "author", "created_at")
    assert first == (TIKTOK_ID, "tiktok", "contoh_1", "2025-05-25T00:14:25+00:00")


def test_the_day_first_table(read):
    assert read(CASES / "day-first.csv", "created_at", "metadata") == [
        ("2025-10-13T00:00:00", {"negeri": "Kedah"}),
        ("2026-03-01T00:00:00", {"negeri": "Johor"}),
        ("2026-02-28T14:05:00", {"negeri": "Kedah"}),
    ]


def test_nested_replies(read, write):
    posts = read(CASES / "nested-replies.json", "id", "parent")
    assert posts == [("c1", None), ("c2", "c1"), ("c3", "c1"), ("c4", None)]
    deep = [{"text": "a", "replies": [{"text": "b", "replies": [{"text": "c"}]}, {"text": "d"}]}]
    *_, a, b, c, d = read(write("a.json", json.dumps(deep)), "id", "parent")
    assert [a[1], b[1], c[1], d[1]] == [None, a[0], b[0], a[0]]


def test_a_sheet_is_chosen_by_name_or_number(read, tmp_path):
    book = openpyxl.Workbook()
    for name in ("Ogos", "Mac 2026"):
        sheet = book.create_sheet(name)
        sheet.append(["teks"])
        sheet.append([f"dari {name}"])
    book.save(path := tmp_path / "a.xlsx")
    assert read(path, "text", sheet="mac 2026") == ["dari Mac 2026"]
    assert read(path, "text", sheet="2")[-1] == "dari Ogos"
    with pytest.raises(InputError, match="did you mean 'Ogos'"):
        read(path, "text", sheet="Ogus")
    with pytest.raises(InputError, match="no workbook"):
        read(CASES / "day-first.csv", "text", sheet="1")


@pytest.mark.parametrize("ending", ["csv", "xlsx", "jsonl", "parquet"])
def test_an_export_comes_back_whole(project, exported, tmp_path, write, ending):
    import_posts(project, sorted(CASES.iterdir()))
    import_posts(project, write("a.csv", f"id,text\n{TIKTOK_ID},a <br> b\n"), platform="reddit")
    export_posts(project, path := tmp_path / f"all.{ending}")
    import_posts(other := init_project(tmp_path / "other"), path)
    assert [x | {"source": ""} for x in exported(other)] == [
        x | {"source": ""} for x in exported(project)
    ]


@pytest.mark.parametrize("name", ["youtube-table.csv", "tiktok-table.csv", "day-first.csv"])
def test_a_labelled_import_reads_the_same(project, write, tmp_path, name):
    header, *rows = (CASES / name).read_text(encoding="utf-8").splitlines()
    labelled = write(name, "\n".join([f"{header},label", *(f"{row},hate" for row in rows)]))
    import_corpus(other := init_project(tmp_path / "other"), labelled)
    import_posts(project, CASES / name)
    with project.read() as ours, other.read() as theirs:
        posts = [
            [dict(x, collected=0) for x in db.execute("SELECT * FROM posts")]
            for db in (ours, theirs)
        ]
    assert posts[0] == posts[1]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("textDisplay,textOriginal\n&lt;br&gt;,<br>", {"platform": "youtube", "text": "<br>"}),
        ("commentId,textDisplay\n1,a<br>b", {"text": "a\nb"}),
        (
            "Comment,Author,Comment Author,Date,Comment Time\na,TV,ali,2020-01-01,2023-05-01",
            {"author": "ali", "created_at": "2023-05-01T00:00:00"},
        ),
        (
            "cid,aweme_id,text,digg_count,reply_id\n3,1,a,0,2",
            {"platform": "tiktok", "thread": "1", "parent": "2"},
        ),
        ("id,video_id,text,parent_comment_id\n2,1,a,1", {"thread": "1", "parent": None}),
        ("post_id,comment_id,commenter_name,text\n1,2,Ali,a", {"thread": "1", "author": "Ali"}),
        ("post_id,text\n1,a", {"id": "1", "thread": None}),
        (
            "post_id,comment_id,parent_id,comment_body,subreddit\nt3_p,c2,t1_c1,a,malaysia",
            {"platform": "reddit", "thread": "t3_p", "parent": "c1"},
        ),
        (
            "id,title,selftext,subreddit,permalink\np,T,a,malaysia,https://redd.it/p",
            {"id": "t3_p", "url": "https://redd.it/p"},
        ),
        (
            "title,body,comms_num,url\nT,a,2,https://youtu.be/aaaaaaaaaa1",
            {"platform": "reddit", "thread": None},
        ),
        ("komen,platform\na,Tik Tok", {"platform": "tiktok"}),
        ("komen,platform\na,X (Twitter)", {"platform": "x"}),
        (
            'text,metadata\na,"{""negeri"": ""Kedah"", ""url"": null}"',
            {"metadata": {"negeri": "Kedah"}},
        ),
    ],
)
def test_peoples_own_tables(project, exported, write, table, expected):
    import_posts(project, write("a.csv", table))
    (post,) = exported(project)
    assert {name: post[name] for name in expected} == expected


REPLY = {"id": "2", "text": "b"}


@pytest.mark.parametrize(
    "saved",
    [
        {"videos": [{"id": "v", "comments": [{"id": "1", "text": "a", "replies": [REPLY]}]}]},
        {"data": [{"id": "1", "message": "a", "comments": {"data": [REPLY]}}], "paging": {}},
        [{"id": "1", "text": "a", "Replies": [REPLY]}],
        [{"id": "1", "text": "a", "latestComments": [REPLY], "parent_comments": []}],
        [{"id": "1", "text": "a", "replies": {"2": REPLY}}],
        [{"id": "1", "teks": "a", "balasan": ["b"]}],
        [{"id": "1", "content": "a", "comments": [{"id": "2", "body": "b"}]}],
    ],
)
def test_replies_are_found_however_they_are_nested(read, write, saved):
    assert read(write("a.json", json.dumps(saved)), "text", "parent") == [("a", None), ("b", "1")]


def test_a_videos_details_go_to_its_comments(read, write):
    videos = [{"title": "S", "komen": []}, {"title": "T", "negeri": "Kedah", "komen": ["a"]}]
    posts = read(write("a.json", json.dumps(videos)), "text", "title", "metadata")
    assert posts == [("a", "T", {"thread.negeri": "Kedah"})]


def test_an_author_may_be_an_object_and_doccanos_notes_are_no_posts(read, write):
    post = {"text": "a", "user": {"name": "Ali Abu", "username": "ali"}}
    saved = write("a.jsonl", lines(post | {"label": [], "Comments": ["ragu"]}))
    assert read(saved, "text", "author") == [("a", "ali")]


def test_a_file_that_was_misread_names_the_import_to_undo(project, write, caplog):
    path = write("a.csv", "id,text\n1,a\n")
    for platform in ("facebook", "facebook", "tiktok"):
        assert "collect undo" not in caplog.text
        import_posts(project, path, platform=platform)
    assert "collect undo 1" in caplog.text


SHAPES = CASES.with_name("shapes")


@pytest.mark.parametrize(
    ("name", "platform", "authors", "replies"),
    [
        ("underscore-replies.json", "tiktok", ["contoh1", "contoh2", "contoh3"], 1),
        ("reddit-title-only.csv", "reddit", [None, None], 0),
        ("tiktok-user-dict.csv", "tiktok", ["contoh1", "contoh2"], 0),
        ("old-downloader.json", "youtube", ["Contoh", "Contoh"], 1),
        ("zeeschuimer-instagram.ndjson", "instagram", ["contoh", "contoh"], 0),
    ],
)
def test_published_shapes(read, name, platform, authors, replies):
    posts = read(SHAPES / name, "id", "parent", "platform", "author")
    ids, parents, platforms, names = zip(*posts, strict=True)
    assert ({*platforms}, [*names]) == ({platform}, authors)
    assert sum(parent in ids for parent in parents) == replies
    assert not any(key.startswith("s-") for key in ids)


def test_instagrams_older_posts(read, write):
    post = {"id": "1", "shortcode": "Ab", "taken_at_timestamp": 1760317200}
    post["edge_media_to_caption"] = {"edges": [{"node": {"text": "kapsyen"}}]}
    saved = write("a.ndjson", lines({"source_platform": "instagram.com", "data": post}))
    assert read(saved, "text", "thread") == [("kapsyen", "Ab")]


@pytest.mark.parametrize(
    "saved",
    [
        (SHAPES / "no-comments.info.json").read_text(encoding="utf-8"),
        '[{"text": {"body": "a"}}, {"text": ["a", "b"]}]',
        '{"message": [{"n": 1}, {"n": 2}], "tags": [{"n": 1}]}',
        "id,text\n1,\"{'body': 'a'}\"",
    ],
)
def test_a_record_is_never_a_text(project, write, saved):
    with pytest.raises(InputError, match=r"holds no posts|no text column"):
        import_posts(project, write("a", saved))


def test_a_flag_takes_a_dotted_path(project, read, write):
    saved = write("a.json", lines({"n": 1, "data": {"no": 7, "isi": {"kata": "a"}}}))
    with pytest.raises(InputError, match=r"among n, data\.no, data\.isi\.kata:"):
        import_posts(project, saved)
    assert read(saved, "id", "text", text_column="data.isi.kata", id_column="data.no") == [
        ("7", "a")
    ]
    listed = write("b.json", json.dumps([{"n": 1, "jawapan": [{"kata": "b"}, {"kata": "c"}]}]))
    assert read(listed, "text", text_column="jawapan.kata") == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("a.json", json.dumps([{"text": "a", "responses": [REPLY]}])),
        *(
            ("a.json", json.dumps([{"text": "a", **author, **replies}]))
            for author in ({}, {"user": {"name": "Ali"}})
            for replies in (
                {"responses": {"data": [{"text": "b"}]}},
                {"responses": {"2": {"text": "b"}}},
                {"reply": {"text": "b"}},
                {"jawapan": ["ya betul"]},
                {"topic": {"posts": [{"type": "answer", "body": "b"}]}},
                {"edges": [{"node": {"text": "b"}}, {"node": {"text": "c"}}]},
            )
        ),
        ("a.csv", "text,replies\na,\"[{'body': 'b'}]\""),
    ],
)
def test_replies_that_are_not_read_are_named(read, write, caplog, name, saved):
    assert read(write(name, saved), "text") == ["a"]
    assert "may be replies" in caplog.text


def test_reddits_wrapped_replies_are_read(read, write):
    listing = {"kind": "Listing", "data": {"children": [{"kind": "t1", "data": {"body": "b"}}]}}
    assert read(write("a.json", json.dumps([{"body": "a", "replies": listing}])), "text") == [*"ab"]


def test_a_deleted_comment_is_no_row_to_label(write):
    comment = {"id": "a", "subreddit": "contoh", "link_id": "t3_b", "parent_id": "t3_b"}
    lines = (json.dumps(comment | {"body": body}) for body in ("satu", "[deleted]"))
    table, column = table_of_posts(open_content(write("a.jsonl", "\n".join(lines))), Reading())
    assert [row.cells[column] for row in table.rows] == ["satu"]
    assert [*map(str, table.problems)] == ["row 2 (no text)"]


def test_only_columns_that_gave_something_are_said_to_be_taken(project, write):
    saved = write("a.csv", "id,text,user,date,parent\n1,a,{'n': 1},semalam,0")
    assert import_posts(project, saved).files[0].columns == {"text": "text", "id": "id"}
    both = import_posts(project, SHAPES / "reddit-title-only.csv").files[0].columns
    assert both["text"] == "body or title"


def test_texts_under_an_unusual_name_do_not_label_other_posts(project, write):
    import_posts(project, write("a.csv", "id,text\n1,satu\n2,dua"))
    with pytest.raises(InputError, match="no text column among id, review_text, label"):
        import_corpus(project, SHAPES / "labelled-review-text.csv")


def test_a_dataframe_is_imported(project, read):
    assert read(DataFrame({"id": [7], "teks": ["satu"]}), "id", "text") == [("7", "satu")]
    assert import_corpus(project, DataFrame({"text": ["dua"], "label": ["hate"]})).added == 1
