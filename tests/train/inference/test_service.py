import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Event

import numpy as np
import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from saring import train
from saring.core import InputError, open_project
from saring.core.questions import Question
from saring.core.tables import read_table
from saring.train.inference import service
from saring.train.inference.service import create_app

WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; from saring.cli import main; main()"


@pytest.fixture(scope="module")
def trained(noisy_once, tmp_path_factory):
    project = open_project(shutil.copytree(noisy_once.root, tmp_path_factory.mktemp("s") / "p"))
    train.fit(project, "ngram", release="1.0.0")
    return project


@pytest.fixture(scope="module")
def model(trained):
    return train.load_model(trained, "ngram")


@pytest.fixture(scope="module")
def client(model):
    return create_app(model).test_client()


class Stub:
    def __init__(self, probabilities):
        self.probabilities = probabilities


@contextmanager
def serving(project, *arguments, **env):
    """The address of a real server, which must log nothing."""
    command = [sys.executable, "-c", WITHOUT_TORCH, *arguments, "--port", "0", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=project.root, env=os.environ | env, **pipes) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()
        assert server.communicate() == (b"", b"")


@pytest.mark.parametrize("precision", [None, 0.5])
def test_it_answers_as_predict_does(model, invent, write, tmp_path, precision):
    texts = [*invent(600, seed=3), "", "@ali bodoh 😡 http://a.my", "potong \ud83d"]
    posts = write("posts.jsonl", "\n".join(json.dumps({"id": 1, "text": text}) for text in texts))
    done = train.predict(
        None, model.info.folder, posts, output=tmp_path / "o.csv", precision=precision
    )
    expected = [
        {"label": row["label"], "probabilities": pytest.approx(json.loads(row["probabilities"]))}
        for _, row in read_table(tmp_path / "o.csv").rows
    ]
    client = create_app(model, precision=precision).test_client()
    assert client.post("/predict", json={"texts": texts}).json == {"predictions": expected}
    assert client.post("/predict", json={"texts": []}).json == {"predictions": []}
    assert client.get("/model").json["test_macro_f1"] == done.quality.macro_f1.value


def test_a_multi_gets_every_option_that_is_likely_or_none(model):
    question = Question("target", "multi", ("race", "religion"))
    info = replace(model.info, question=question, labels=question.options)
    outputs = {"both": [0.1, 0.4, 0.2, 0.3]}
    detector = Stub(
        lambda texts: np.array([outputs.get(text, [0.4, 0.1, 0.3, 0.2]) for text in texts])
    )
    client = create_app(replace(model, info=info, detector=detector)).test_client()
    predictions = client.post("/predict", json={"texts": ["both", "other"]}).json["predictions"]
    assert [prediction["label"] for prediction in predictions] == ["race;religion", "none"]
    assert client.get("/model").json["several"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not JSON"),
        (b'{"texts": ["\xff"]}', 400, "not JSON"),
        (b"[" * 100_000, 400, "not JSON"),
        (b'["a"]', 400, "Expected `object`"),
        (b'{"texts": "a"}', 400, "Expected `array`"),
        (b'{"texts": ["a", null]}', 400, "texts[1]"),
        (b'{"text": "a"}', 400, "unknown field `text`"),
        (b'{"\\ud83d": 1}', 400, "send JSON"),
        (json.dumps({"texts": ["a"] * 1001}), 413, "1,000 texts"),
        (json.dumps({"texts": ["a" * 30_001]}), 413, "30,000 characters"),
        (json.dumps({"texts": ["a" * 20_000] * 101}), 413, "2,000,000 bytes"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_told_why(client, body, status, cause):
    answer = client.post("/predict", data=body)
    assert answer.status_code == status and cause in answer.json["error"]


@given(st.recursive(st.none() | st.floats() | st.text(), st.lists, max_leaves=5))
def test_no_json_makes_it_fail(client, texts):
    right = isinstance(texts, list) and all(isinstance(text, str) for text in texts)
    assert client.post("/predict", json={"texts": texts}).status_code == (200 if right else 400)


def test_the_routes_are_those_of_the_openapi_file(client, model):
    described = client.get("/openapi.json").json
    for path, operations in described["paths"].items():
        ((method, operation),) = operations.items()
        name = operation["responses"]["200"]["content"]["application/json"]["schema"]["$ref"]
        schema = described["components"]["schemas"][name.rpartition("/")[2]]
        answer = client.open(path, method=method, json={"texts": ["a"]})
        assert answer.json.keys() == schema["properties"].keys()
    assert len(described["paths"]) == 3
    assert str(model.info.folder) not in client.get("/model").text
    assert (client.get("/predict").status_code, client.get("/app.py").status_code) == (405, 404)


def test_the_token(model, monkeypatch):
    client = create_app(model, "rahsia").test_client()
    for header, status in {"": 401, "Bearer é": 401, "rahsia": 401, "bearer rahsia": 200}.items():
        sent = {"headers": {"Authorization": header}, "json": {"texts": []}}
        assert client.post("/predict", **sent).status_code == status
        assert client.get("/model", **sent).status_code == status
    assert client.get("/health").status_code == 200 and "rahsia" not in client.get("/").text
    monkeypatch.setenv("SARING_TOKEN", "")
    with pytest.raises(InputError, match="SARING_TOKEN is empty"):
        train.serve(None, model.info.folder)


def test_a_failure_logs_no_text(model, caplog):
    detector = Stub(model.detector.probabilities)
    client = create_app(replace(model, detector=detector)).test_client()
    detector.probabilities = lambda texts: {}[texts[0]]
    answer = client.post("/predict", json={"texts": ["sulit"]})
    assert answer.status_code == 500 and "KeyError" in caplog.text
    assert "sulit" not in caplog.text + answer.text


def test_overload_is_refused_and_passes(model, monkeypatch):
    monkeypatch.setattr(service, "BURST_SECONDS", 0)
    detector, free = Stub(model.detector.probabilities), Event()
    app = create_app(replace(model, detector=detector))
    detector.probabilities = lambda texts: free.wait(60) and model.detector.probabilities(texts)

    def send():
        return app.test_client().post("/predict", json={"texts": ["a"]})

    with ThreadPoolExecutor(12) as clients:
        answers = as_completed([clients.submit(send) for _ in range(service.MAX_QUEUED + 3)])
        refused = [next(answers).result() for _ in range(3)]
        assert app.test_client().get("/health").status_code == 200
        free.set()
        assert [answer.result().status_code for answer in answers] == [200] * service.MAX_QUEUED
    assert {(answer.status_code, answer.headers["Retry-After"]) for answer in refused} == {
        (503, "1")
    }
    assert send().status_code == 200


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("curl") or os.name == "nt", reason="needs curl and sh")
def test_the_how_to_runs(trained):
    page = (Path(__file__).parents[3] / "docs/how-to/serve.md").read_text(encoding="utf-8")
    answers = []
    for part in page.split("\n## ")[:2]:
        env = dict(re.findall(r"^export (\w+)=(.*)", part, re.MULTILINE))
        (command,) = re.findall(r"^saring (.*)", part.replace("0.0.0.0", "127.0.0.1"), re.MULTILINE)
        with serving(trained, *command.split(), **env) as url:
            assert url.startswith("http://127.0.0.1:")
            for line in re.findall(r"^curl .*", part, re.MULTILINE):
                line = line.replace("http://127.0.0.1:8790/", url) + " -sf --noproxy '*'"
                output = subprocess.check_output(line, shell=True, env=os.environ | env)
                answers.append(json.loads(output))
    assert answers[0]["predictions"][0]["label"] == "hate"
    assert [answer["name"] for answer in answers[1:]] == ["ngram"] * 2


@pytest.mark.slow
def test_a_student_serves_its_page_without_torch(trained, write_csv, invent, browser):
    train.distil(trained, "ngram", write_csv("posts.csv", ["text"], zip(invent(90, seed=5))))
    with serving(trained, "train", "serve", "ngram-student", SARING_TOKEN="rahsia") as url:
        assert requests.post(f"{url}predict", json={"texts": []}).status_code == 401
        page = browser.new_page()
        page.goto(url)
        page.get_by_label("A post").fill("<b>kau</b> bodoh")
        for token, heading in (("salah", "SARING_TOKEN"), ("rahsia", re.compile("^hate$"))):
            page.get_by_label("Token").fill(token)
            page.get_by_role("button").click()
            page.get_by_role("heading", name=heading).wait_for()
        assert page.locator("meter").count() == 2
        page.get_by_label("A post").fill("jom makan")
        assert page.get_by_role("status").inner_text().strip() == ""
        page.close()


def test_the_page_gives_the_threshold_and_the_posts_that_a_model_is_for(model):
    client = create_app(model, precision=0.5).test_client()
    label, least = client.get("/model").json["flags"]
    assert f"A post is {label} from a probability of {least:.3f}." in client.get("/").text
    question = Question("target", "choice", model.info.labels, when={"label": ("hate",)})
    asked = replace(model, info=replace(model.info, question=question))
    assert "meant only for posts whose label" in create_app(asked).test_client().get("/").text
