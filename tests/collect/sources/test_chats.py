import json
import re
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saring.collect import import_posts
from saring.collect.sources import table_of_posts
from saring.core import InputError
from saring.core.posts.reading import Reading
from saring.core.tables import open_content

SHAPES = Path(__file__).with_name("shapes")


@pytest.fixture
def read(project, exported):
    def columns(path, *names, **options):
        import_posts(project, path, **options)
        return [tuple(post[name] for name in names) for post in exported(project)]

    return columns


@pytest.mark.parametrize("name", ["telegram-chat.json", "telegram-all-chats.json", "bare"])
def test_telegram(read, write, name):
    messages = json.loads((SHAPES / "telegram-chat.json").read_bytes())["messages"]
    service = {"id": 0, "type": "service", "actor_id": "user1", "text": "Nama baharu"}
    file = write("a.json", json.dumps([service, *messages])) if name == "bare" else SHAPES / name
    first, reply, _ = read(file, "id", "text", "author", "parent", "created_at", "platform")
    assert first[0] == "1"
    assert reply[1:] == ("Memang sangat sesak", "Ahli Satu", "1", "2025-10-13T09:00:00", "telegram")


def chat(number, *messages):
    sent = {"type": "message", "date_unixtime": "1760317200", "from": None, "from_id": "user1"}
    listed = [
        sent | {"id": key, "text": f"{number}.{key}", "reply_to_message_id": parent}
        for key, parent in messages
    ]
    return {"id": number, "name": f"Kumpulan {number}", "messages": listed}


def test_a_reply_finds_its_parent_in_its_own_chat_whenever_that_comes(read, write):
    chats = {"chats": {"list": [chat(5, (1, None), (2, 1))]}}
    chats["left_chats"] = {"list": [chat(6, (2, 1))]}
    read(write("all.json", json.dumps(chats)), "id")
    for later in (chat(6, (1, None), (2, 1)), chat(7, (1, None), (2, 1)), chat(5, (3, 2))):
        posts = read(write("one.json", json.dumps(later)), "id", "text", "parent")
    texts = {key: text for key, text, _ in posts}
    assert len(posts) == 7
    assert {text: texts[parent] for _, text, parent in posts if parent} == {
        "5.2": "5.1", "6.2": "6.1", "7.2": "7.1", "5.3": "5.2",
    }  # fmt: skip


def test_telegrams_messages_stay_private_in_a_table(read, write):
    file = write("a.csv", "id,date_unixtime,from_id,text\n1,1760317200,user1,rahsia")
    assert read(file, "text", "platform") == [("rahsia", "telegram")]


def test_messenger(read):
    assert read(SHAPES / "messenger.json", "text", "author", "created_at") == [
        ("Marah betul 😠", "Ahli Satu", "2025-10-13T01:00:00+00:00")
    ]


def test_whatsapp(read):
    assert read(SHAPES / "whatsapp.txt", "text", "author", "created_at") == [
        ("Jalan ke bandar sesak lagi\nsampai tengah hari", "Ahli Satu", "2025-10-13T09:01:00"),
        ("Hujan lebat sampai petang", "Ahli Dua", "2025-10-13T09:02:00"),
    ]


@pytest.mark.parametrize(
    "stamp",
    [
        "13/10/2025, 21:05 - ",
        "10/13/25, 9:05\u202fPM - ",
        "13/10/2025 9:05 PTG - ",
        "13/10/25 21.05 - ",
        "13/10/2025, 9:05 p. m. - ",
        "2025/10/13 晚上9:05 - ",
        "2025. 10. 13. 오후 9:05 - ",
        "13/10/25, பிற்பகல் 9:05 - ",
        "[13/10/2025, 9:05:00\u202fPM] ",
        "\u200e[2025-10-13, 21:05:00] ",
        "[13/10/25 21.05.00] ",
        "[13/10/2025,\xa021:05]\xa0",
        "[21:05, 13/10/2025] ",
    ],
)
def test_whatsapp_in_the_phones_own_style(read, write, stamp):
    lines = [
        "Messages and calls are end-to-end encrypted.",
        "Kumpulan: \u200eMessages and calls are end-to-end encrypted.",
        'Ali changed the group name from "Kelas: A" to "B"',
        "Ali: <Media omitted>",
        "Ali: <Media tidak disertakan>",
        "Ali: \u200eimage omitted",
        "Ali: nota.pdf • \u200e3 pages \u200edocument omitted",
        "Ali: This message was deleted",
        'Ali: IMG-20251013-WA0001.jpg (file attached)\r\nkata dia: "tak", ya',
        'Ahmad "Mat" Ali: <3 kau>',
        "Ali: \u200e@60120000000 jom",
        "~\u202fMei Ling: tengok ni \u200e<attached: 00000012-PHOTO.jpg>",
        "\u202a+60 12‑000 0000\u202c: ok <This message was edited>",
        "\u202a+60 12‑000 0000\u202c: ok",
    ]
    file = write("chat.txt", "".join(f"{stamp}{line}\r\n" for line in lines))
    read(file, "id")
    assert read(file, "text", "author", "created_at") == [
        (text, author, "2025-10-13T21:05:00")
        for text, author in [
            ('kata dia: "tak", ya', "Ali"),
            ("<3 kau>", 'Ahmad "Mat" Ali'),
            ("@60120000000 jom", "Ali"),
            ("tengok ni", "Mei Ling"),
            *[("ok", "+60 12‑000 0000")] * 2,
        ]
    ]


@pytest.mark.parametrize("clock", ["9:05 nachm.", "午後9:05", "शाम 9:05"])
def test_an_unknown_half_of_the_day_gives_no_date(read, write, caplog, clock):
    file = write("a.txt", f"13/10/25, {clock} - Ali: satu\n")
    assert read(file, "text", "created_at") == [("satu", None)]
    assert "kept only as metadata" in caplog.text


@pytest.mark.parametrize("name", ["telegram-chat.json", "messenger.json", "whatsapp.txt"])
def test_no_option_makes_a_chat_public(read, name):
    for options in ({"text_column": "from"}, {"id_column": "date"}, {"platform": "tiktok"}):
        with pytest.raises(InputError, match=r"is a chat from .*: leave that out"):
            read(SHAPES / name, **options)
    posts = read(SHAPES / name, "platform", text_column="text", id_column="id")
    assert {*posts} == {(re.split(r"\W", name)[0],)}


@pytest.mark.parametrize(
    ("name", "heading", "stamp"),
    [
        ("a.txt", "", "13/10/2016, 21:01:02: "),
        ("a.txt", "", "١٣\u200f/١٠\u200f/٢٠٢٥، ٩:٠١ م - "),
        ("a.txt", "Tajuk\nOleh Ali\nMac\n", "[13/10/2025, 9:05:00 PM] "),
        ("a.csv", "text\n", "13/10/2025, 21:05 - "),
    ],
)
def test_a_chat_in_an_unknown_form_stops(read, write, name, heading, stamp):
    file = write(name, f"{heading}{stamp}Ali: satu\ndua\n{stamp}Abu: tiga\n")
    for platform in (None, "whatsapp"):
        with pytest.raises(InputError, match="has dates and senders"):
            read(file, platform=platform)
    assert ("dua",) in read(file, "text", platform="other")


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_a_post_that_quotes_a_message_is_no_chat(read, write, name):
    texts = ["12/03/2024, 10:00 - Ali: helo", "apa khabar", "satu lagi"]
    assert read(write(name, "\n".join(["text", *texts])), "text") == [(text,) for text in texts]


def test_whatsapps_archive_and_a_date_that_needs_its_order(read, tmp_path, caplog):
    with zipfile.ZipFile(path := tmp_path / "chat.zip", "w") as archive:
        archive.writestr("_chat.txt", "[01/03/2026, 09:00:00] Ali: satu\n")
        archive.writestr("00000012-PHOTO.jpg", b"\xff\xd8")
    assert read(path, "text", "created_at") == [("satu", None)]
    assert "--day-first" in caplog.text
    assert read(path, "text", "created_at", day_first=True) == [("satu", "2026-03-01T09:00:00")]


@given(st.lists(st.text('ab:-," \n😋[]1', min_size=1).map(lambda text: f"a{text}b"), min_size=1))
@settings(max_examples=50)
def test_whatever_was_typed_in_whatsapp_comes_back(write, texts):
    file = write("a.txt", "".join(f"13/10/2025, 21:05 - Ali: {text}\n" for text in texts))
    table, column = table_of_posts(open_content(file), Reading())
    assert [row.cells[column] for row in table.rows] == texts
