import base64
import io
import json
import re
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import openpyxl
import pyarrow.parquet
import pytest

from saring import annotate, collect, corpus
from saring.core import InputError, ServerError, init_project
from saring.core.tables import read_table
from saring.corpus.releases.card import check_licence
from saring.corpus.releases.release import require_intact, write_manifest

X_IDS = "17900000000000011"


@pytest.fixture
def rows(project, add, labelled):
    """Release 1.0.0, of 30 posts from X and 10 from elsewhere."""
    rows = [(f"{X_IDS}{n:02}1"[-19:], *row[1:]) for n, row in enumerate(labelled(30))] + labelled(
        10, "q"
    )
    add(rows)
    corpus.make_release(project, "1.0.0")
    return rows


@pytest.mark.parametrize("ending", ["csv", "xlsx", "jsonl", "parquet"])
def test_posts_from_x_go_as_ids_which_the_receiver_can_join(
    project, rows, tmp_path, write_csv, ending
):
    out = tmp_path / f"shared.{ending}"
    assert corpus.export_release(project, "1.0.0", out).without_text == 30
    exported = {
        (row.cells["id"], row.cells["text"], row.cells["label"]) for row in read_table(out).rows
    }
    assert exported == {(post, text * post.startswith("q"), label) for post, text, label in rows}

    receiver = init_project(tmp_path / "receiver")
    collect.import_posts(
        receiver, [write_csv("theirs.csv", ["id", "text"], [r[:2] for r in rows[:25]])]
    )
    joined = corpus.import_corpus(receiver, out, keep_splits=True)
    assert (joined.added, joined.missing) == (35, 5)
    corpus.make_release(receiver, "1.0.0")
    theirs, ours = (
        {(row["id"], row["split"]) for row in corpus.open_release(owner, "1.0.0").records()}
        for owner in (receiver, project)
    )
    assert len(theirs) == 35 and theirs < ours
    assert corpus.export_release(project, "1.0.0", out, with_text=True).without_text == 0


class Hub(BaseHTTPRequestHandler):
    """The routes that huggingface_hub calls to make a dataset, commit to it and tag it."""

    def do_GET(self):
        hub = self.server
        if self.headers["Authorization"] != "Bearer good":
            self.reply({"error": "Invalid credentials"}, 401)
        elif "/refs" in self.path:
            tags = [{"name": tag, "ref": tag, "targetCommit": "c"} for tag in hub.tags]
            self.reply({"branches": [], "converts": [], "tags": tags})
        elif "/tree/" in self.path:
            self.reply(
                [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in hub.files]
            )
        else:
            self.reply({"id": "lab/korpus", "private": hub.private})

    def do_POST(self):
        hub, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Authorization"] != "Bearer good":
            self.reply({"error": "Invalid credentials"}, 401)
        elif self.path.endswith("/repos/create"):
            asked = json.loads(body)
            if hub.private is None:
                hub.private = asked.get("private", asked.get("visibility") == "private")
            self.reply({"url": f"{hub.address}/datasets/lab/korpus"})
        elif self.path.endswith("/validate-yaml") and "bahasa" in json.loads(body)["content"][:99]:
            self.reply({"errors": [{"message": '"language[0]" is not an ISO 639 code'}]}, 400)
        elif "/preupload/" in self.path:
            regular = {"uploadMode": "regular", "shouldIgnore": False}
            self.reply({"files": [file | regular for file in json.loads(body)["files"]]})
        elif "/commit/" in self.path:
            for change in map(json.loads, body.splitlines()):
                if change["key"] == "file":
                    hub.files[change["value"]["path"]] = base64.b64decode(
                        change["value"]["content"]
                    )
            url = f"{hub.address}/datasets/lab/korpus/commit/{'c' * 40}"
            self.reply({"commitUrl": url, "commitOid": "c" * 40})
        else:
            if "/tag/" in self.path:
                hub.tags[json.loads(body)["tag"]] = dict(hub.files)
            self.reply({})

    def reply(self, content, status=200):
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "good")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.address = f"http://127.0.0.1:{server.server_port}"
        server.private, server.files, server.tags = None, {}, {}
        # Every call, those that check the card too, must stay on this machine.
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", server.address)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_publishing_is_private_tagged_and_without_text_from_x(project, rows, hub, monkeypatch):
    def publish(**options):
        return corpus.publish_release(project, "1.0.0", "lab/korpus", **options)

    planned = publish(dry_run=True)
    assert (planned.url, hub.private) == (None, None)
    monkeypatch.setenv("HF_TOKEN", "stale-secret")
    with pytest.raises(ServerError, match="refused the token") as refusal:
        publish()
    assert "stale-secret" not in str(refusal.value)
    monkeypatch.setenv("HF_TOKEN", "good")

    assert publish().url.endswith("/datasets/lab/korpus/tree/1.0.0")
    files = hub.tags["1.0.0"]
    assert (hub.private, sorted(files)) == (True, planned.files)
    tables = [
        pyarrow.parquet.read_table(io.BytesIO(files[n])) for n in files if n.endswith("parquet")
    ]
    texts = {row["id"]: row["text"] for table in tables for row in table.to_pylist()}
    assert texts == {post: text if post.startswith("q") else None for post, text, _ in rows}
    assert b"30 rows have no text" in files["README.md"]

    with pytest.raises(InputError, match=r"already has version 1\.0\.0"):
        publish()
    with pytest.raises(InputError, match="is private"):
        publish(public=True)


@pytest.mark.parametrize("ids_only", [False, True])
def test_a_guideline_goes_out_without_the_withheld_posts_that_it_quotes(
    project, add, labelled, write_csv, query, hub, ids_only
):
    add(labelled(40))
    posts = [
        ("a", "kau ni rahsiax sangat tak nak cakap dengan aku", "x"),
        ("b", "@siti jiran aku rahsiayt bising betul setiap malam sampai pagi", "youtube"),
        ("c", "rahsiachat bodoh", "whatsapp"),
        ("d", "orang kampung tu terbuka sangat dengan semua orang", "reddit"),
    ]
    collect.import_posts(project, write_csv("posts.csv", ["id", "text", "platform"], posts))
    gone = write_csv("gone.csv", ["id", "text"], [("e", "ini rahsiahilang yang dah tiada")])
    collect.import_posts(project, gone)
    ids = dict(query(project, "SELECT text, id FROM posts"))
    for text in (posts[0][1], posts[2][1], posts[3][1], "ini rahsiahilang yang dah tiada"):
        annotate.add_example(project, ids[text], "hate")
    collect.undo_import(project, collect.list_imports(project)[-1].number)
    pasted = "Contoh: “Jiran aku rahsiayt bising\nbetul, setiap malam sampai…”\n\n"
    annotate.save_guideline(project, pasted + annotate.read_guideline(project).text)
    collect.filter_posts(project)
    annotate.new_round(project, "r1", size=1, annotators=["ali", "mei", "raj"])
    for (path,) in annotate.push_round(project, "r1").places.values():
        book = openpyxl.load_workbook(path)
        header, row = book["posts"].iter_rows(max_row=2)
        row[[cell.value for cell in header].index("label")].value = "hate"
        book.save(path)
    annotate.close_round(project, "r1")
    corpus.make_release(project, "1.0.0")

    corpus.publish_release(project, "1.0.0", "lab/korpus", ids_only=ids_only, endpoint=hub.address)
    for name in ("README.md", "manifest.json", "guidelines/version-1.md"):
        sent = hub.files[name].decode()
        assert "rahsiax" in (project.releases / "1.0.0" / name).read_text(encoding="utf-8")
        assert not re.search("rahsia(x|yt|chat|hilang)|setiap malam", sent)
        assert ("tu terbuka" in sent) != ids_only and "What hate speech is" in sent
    require_intact(project, "1.0.0")


def test_a_post_that_the_guideline_quotes_leaves_the_test_split(project, rows, release):
    tested = corpus.open_release(project, "1.0.0").records("test")[0]["id"]
    annotate.add_example(project, tested, "hate")
    assert tested not in release("1.1.0")
    assert corpus.open_release(project, "1.1.0").manifest["left_out"] == {tested: "example"}


@pytest.mark.parametrize("with_text", [False, True])
def test_the_hub_gets_the_files_of_the_package(project, rows, hub, tmp_path, with_text):
    corpus.publish_release(project, "1.0.0", "lab/korpus", with_text=with_text, public=True)
    corpus.package_release(project, "1.0.0", tmp_path / "korpus.zip", with_text=with_text)
    with zipfile.ZipFile(tmp_path / "korpus.zip") as package:
        assert hub.files == {name: package.read(name) for name in package.namelist()}
    assert hub.private is False and b"private copy" not in hub.files["README.md"]
    test = "data/test-00000-of-00001.parquet"
    assert (hub.files[test] == (project.releases / "1.0.0" / test).read_bytes()) == with_text


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("CC BY-NC 4.0", "cc-by-nc-4.0"), ("cc-by-4", "cc-by-4.0"), ("MIT", "mit"), ("mit ", "mit")],
)
def test_a_mistyped_licence_is_told_its_id(typed, meant):
    with pytest.raises(InputError, match=f"did you mean '{meant}'"):
        check_licence(typed)
    check_licence(meant)


def test_no_licence_need_be_stated():
    check_licence("")


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_a_release_sealed_with_a_bad_licence_never_reaches_the_hub(
    project, rows, hub, saring, flags
):
    release = corpus.open_release(project, "1.0.0")
    write_manifest(release.folder, release.manifest | {"licence": "CC BY 4.0"})
    error = saring("-C", project.root, "corpus", "publish", "1.0.0", "lab/korpus", *flags).error
    assert "make a new version" in error and "'cc-by-4.0'" in error
    assert hub.private is None


def test_any_other_fault_that_the_hub_finds_in_a_card_is_quoted(project, rows, hub):
    corpus.make_release(project.with_setting("dataset.languages", ["bahasa"]), "1.0.1")
    with pytest.raises(InputError, match=r"not an ISO 639 code.*make a new release"):
        corpus.publish_release(project, "1.0.1", "lab/korpus")
