"""What the real clients ask of a stand-in for the Hub, on the loopback address."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from saring import train
from saring.core import InputError, ServerError
from saring.train.data.hub import hub_splits

COMMIT = "b2" * 20


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        files, path = self.server.files, unquote(urlsplit(self.path).path)
        self.server.asked.append(path)
        if "/resolve/" in path:
            body = files.get(path.partition("/resolve/")[2].partition("/")[2])
        elif path.endswith(("/tree/main", f"/tree/{COMMIT}")):
            entries = [
                {"type": "file", "path": name, "size": len(data), "oid": digest(data)}
                for name, data in files.items()
            ]
            body = json.dumps(entries).encode()
        elif "/revision/" in path or path.endswith("/lab/repo"):
            siblings = [{"rfilename": name} for name in files]
            body = json.dumps({"id": "lab/repo", "sha": COMMIT, "siblings": siblings}).encode()
        else:
            body = None
        self.send_response(404 if body is None else 200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header(*(("ETag", digest(body)) if body else ("X-Error-Code", "EntryNotFound")))
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        if body and self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def digest(data):
    return hashlib.sha1(data).hexdigest()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """It has one repository, lab/repo, of its `files`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked = {}, []
        address = f"http://127.0.0.1:{server.server_port}"
        for name, value in {
            "ENDPOINT": address,
            "HUGGINGFACE_CO_URL_TEMPLATE": address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
        }.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", address)
        monkeypatch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_only_the_chosen_configuration_is_downloaded(hub, invent, tmp_path):
    configs = [{"config_name": name, "data_files": f"{name}/**/*.csv"} for name in ("id", "ms")]
    hub.files["README.md"] = f"---\nconfigs: {json.dumps(configs)}\n---\n".encode()
    for name in ("id", "ms"):
        rows = [f"{text},{name}{number % 2}" for number, text in enumerate(invent(60))]
        hub.files[f"{name}/train.csv"] = "\n".join(["text,label", *rows]).encode()
    for dataset in ("lab/repo", "lab/repo:en"):
        with pytest.raises(InputError, match=r"configurations id.* ms.*--dataset lab/repo:id"):
            hub_splits(dataset, None)
    assert not any(path.endswith(".csv") for path in hub.asked)
    splits = hub_splits("lab/repo:ms", None)
    assert splits.labels == ("ms0", "ms1")
    assert not any(path.endswith("id/train.csv") for path in hub.asked)
    assert hub_splits(splits.origin.dataset, splits.origin.revision).origin == splits.origin
    snapshot = tmp_path / "hub" / "datasets--lab--repo" / "snapshots" / COMMIT
    assert hub_splits(f"{snapshot}:ms", None).origin.digest == splits.origin.digest


def test_a_dataset_needs_no_card(hub, invent):
    rows = [f"{text},{number % 2}" for number, text in enumerate(invent(60))]
    hub.files["train.csv"] = "\n".join(["text,label", *rows]).encode()
    assert hub_splits("lab/repo", None).origin.revision == COMMIT


def test_old_weights_load_and_no_conversion_is_asked_for(hub, tiny, tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    from safetensors.torch import load_file

    from saring.train.neural.pretrained import load_pretrained
    from saring.train.neural.settings import Transformer

    folder = Path(shutil.copytree(tiny("bert"), tmp_path / "old"))
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    hub.files = {
        path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".safetensors"
    }
    conversions = []
    monkeypatch.setattr(
        "transformers.modeling_utils.auto_conversion", lambda *name, **_: conversions.append(name)
    )
    load_pretrained(Transformer("lab/repo"))
    for thread in threading.enumerate():
        if "conversion" in thread.name:
            thread.join()
    assert any(path.endswith("pytorch_model.bin") for path in hub.asked) and not conversions


def test_an_import_takes_every_file_from_one_commit(hub, classifier, project):
    hub.files = {path.name: path.read_bytes() for path in classifier().iterdir()}
    info = train.import_model(project, "lab/repo", name="theirs", harmful=["toxic"], revision="v2")
    assert (info.imported.source, info.imported.commit) == ("lab/repo", COMMIT)
    assert COMMIT in (info.folder / "README.md").read_text(encoding="utf-8")
    unpinned = {path for path in hub.asked if "/resolve/" in path and COMMIT not in path}
    assert unpinned == {"/lab/repo/resolve/v2/config.json"}
    hub.files, hub.asked = {}, []
    assert train.load_model(None, info.folder).label(["kopi"])[0] in info.labels and not hub.asked
    with pytest.raises(ServerError, match=r"lab/none is no folder.*at main.*HF_TOKEN"):
        train.import_model(project, "lab/none", name="other", harmful=["toxic"])
