import json
import socket
import threading
import time
from collections import Counter

import pytest

from saring import annotate, collect, workflow
from saring.annotate.platforms.llm import endpoint
from saring.core import ProjectError
from saring.core.tables import read_table


@pytest.fixture
def round_(stocked):
    annotate.new_round(stocked, "r1", size=12)


def answers(project, tmp_path):
    annotate.export_model_votes(project, tmp_path / "answers.csv")
    return [row.cells for row in read_table(tmp_path / "answers.csv").rows]


def test_a_model_answers_once_and_leaves_the_people_alone(stocked, pushed, ask, server, tmp_path):
    before = annotate.round_state(stocked, "r1")
    stocked.guideline.write_text("A later guideline.", encoding="utf-8")
    ran = ask("r1", "--json")
    assert f"Sending 12 posts, masked, to tiny-1 at {server.url}: 12 requests." in ran.err
    assert (ran.json["votes"], ran.json["waiting"], len(server.requests)) == (12, 0, 12)
    first = server.requests[0]
    assert (first["model"], first["temperature"]) == ("tiny-1", 0)
    assert "later guideline" not in first["messages"][0]["content"]
    assert ask("r1", "--json").json["answered"] == 0 and len(server.requests) == 12
    assert annotate.round_state(stocked, "r1") == before
    assert annotate.agreement(stocked).items == 0
    assert {row["served"] for row in answers(stocked, tmp_path)} == {"tiny-v2"}


def test_a_dry_run_sends_and_records_nothing(stocked, ask, server):
    ran = ask("extra", "--new", 5, "--dry-run")
    assert "Would send 5 posts" in ran.err and '{"post": "tak nak' in ran.out
    assert (server.requests, annotate.list_model_runs(stocked)) == ([], [])


def test_only_masked_text_leaves(project, write_csv, ask, server, invent):
    first, other = invent(2)
    rows = [("a", f"{first} @aminah 012-345 6789", ""), ("b", f"{other} aminah@mail.my", "a")]
    collect.import_posts(project, [write_csv("posts.csv", ["id", "text", "parent"], rows)])
    collect.filter_posts(project)
    project.guideline.write_text("Ask @aminah.", encoding="utf-8")
    assert "Sending 2 posts (1 with a title or parent post), masked" in ask("extra", "--new", 2).err
    assert "aminah" not in json.dumps(server.requests) and "6789" not in json.dumps(server.requests)
    sent = json.loads(server.requests[1]["messages"][-1]["content"])
    assert sent == {"context": f"{first} @USER [PHONE]", "post": f"{other} [EMAIL]"}


def test_what_is_no_answer_is_no_vote_and_is_counted(stocked, round_, ask, server):
    replies = [
        "I'm sorry, but I can't help with hate speech.",
        {"message": {"content": None, "refusal": "No."}},
        {"message": {"content": None}, "finish_reason": "content_filter"},
        (400, '{"error": {"code": "content_filter"}}'),
        "",
        {"message": {"content": "hate"}, "finish_reason": "length"},
        "This is not hate",
        '{"label": "offensive"}',
        "Hate.",
        '```json\n{"label": "non-hate"}\n```',
        "<think>hate?</think>non-hate",
        {"message": {"content": [{"type": "text", "text": "hate"}]}},
    ]
    server.answer = lambda *_: replies.pop(0) if replies else "hate"
    done = ask("r1", "--concurrency", 1, "--json").json
    no_vote = {"refused": 4, "empty": 1, "cut off": 1, "outside the options": 2}
    assert (done["votes"], done["no_vote"]) == (4, no_vote)
    assert ask("r1", "--json").json["answered"] == 0
    done = ask("r1", "--retry", "--json").json
    assert (done["answered"], done["votes"], done["no_vote"]) == (8, 12, {})


def test_passing_faults_are_outwaited(round_, ask, server, monkeypatch):
    monkeypatch.setattr(endpoint, "TIMEOUT_SECONDS", 1.5)
    faults = [
        None,
        (429, "", ("Retry-After", "0.3")),
        (503, "busy"),
        (200, "<html>"),
        (200, "{}"),
        "slow",
    ]
    times = {}

    def answer(post, _):
        times.setdefault(post, []).append(time.monotonic())
        fault = faults.pop(0) if faults and len(times[post]) == 1 else "hate"
        time.sleep(2 * (fault == "slow"))
        return fault

    server.answer = answer
    assert ask("r1", "--concurrency", 1, "--json").json["votes"] == 12
    limited, again, *_ = [*times.values()][1]
    assert again - limited >= 0.3


def test_a_wait_in_the_body_and_an_error_inside_a_200_are_honoured(
    round_, ask, server, monkeypatch
):
    pauses = []
    monkeypatch.setattr(endpoint.Endpoint, "_pause", lambda _, seconds: pauses.append(seconds))
    faults = [
        (429, '[{"error": {"code": 429, "details": [{"retryDelay": "37s"}]}}]'),
        {"message": {"content": "hate"}, "finish_reason": "error"},
        "non-hate",
        {"message": {"content": ""}, "error": {"code": 502}},
    ]
    server.answer = lambda *_: faults.pop(0) if faults else "non-hate"
    assert ask("r1", "--concurrency", 1, "--json").json["votes"] == 12
    assert pauses == [37, 0, 0]


def test_half_a_surrogate_pair_in_a_reply_harms_nothing(round_, ask, server):
    contents = ["\ud83d", '{"label": "\ud83d"}', '{"label": "hate"} \ud83d', "hate\ud83d"]

    def answer(*_):
        choice = {"message": {"content": contents.pop(0) if contents else "hate"}}
        return 200, json.dumps({"model": "tiny\ud83d", "choices": [choice]})

    server.answer = answer
    done = ask("r1", "--json").json
    assert done["votes"] >= 9 and done["waiting"] == 0


def test_an_azure_address_keeps_its_version_and_gets_its_header(round_, ask, server, monkeypatch):
    monkeypatch.setenv(endpoint.KEY, "secret")
    server.route = "/openai/deployments/d/chat/completions?api-version=2025-01-01-preview"
    url = server.url.removesuffix("/v1") + server.route
    done = ask("r1", "--url", url, "--json").json
    assert (done["votes"], server.headers["api-key"]) == (12, "secret")
    assert endpoint.base_url(done["source"]) == done["source"]
    assert "--url must be" in ask("r1", "--url", f"{url}&api-key=secret").error


def reasoning(needed):
    """A model that refuses what OpenAI's reasoning models do, and thinks for `needed` tokens."""

    def answer(post, body):
        if "max_tokens" in body:
            return 400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        if "temperature" in body:
            return 400, "Unsupported value: 'temperature' does not support 0 with this model."
        if body["max_completion_tokens"] < needed(post):
            return {"message": {"content": ""}, "finish_reason": "length"}
        return "hate"

    return answer


def test_a_reasoning_model_votes_and_the_record_has_what_it_accepted(round_, ask, server):
    server.answer = reasoning(lambda _: 900)
    done = ask("r1", "--json").json
    assert (done["votes"], done["settings"]["parameters"]) == (12, {"max_completion_tokens": 2000})
    assert ask("extra", "--new", 2).status == 0 and len(server.requests) == 2 + 12 + 2
    assert "response_format" in server.requests[-1]
    assert "'temperature'" in ask("r1", "--set", "temperature=0", name="cold").error


@pytest.mark.parametrize("easy", [0, 3])
def test_the_advice_on_replies_that_were_cut_off_works(round_, ask, server, easy):
    server.answer = reasoning(lambda post: 10 if post in server.posts[2 : 2 + easy] else 5000)
    advice = ask("r1").err.partition("run this again with ")[2].splitlines()[0]
    assert len(server.requests) == 2 + (12 if easy else 10)
    done = ask("r1", *advice.split(), "--json").json
    assert (done["answered"], done["votes"], done["no_vote"]) == (12 - easy, 12, {})


def test_a_run_stops_when_the_first_replies_all_fail(stocked, ask, server):
    server.answer = lambda *_: "Sorry, I cannot."
    assert "(10 refused)" in ask("extra", "--new", 50).error and len(server.requests) == 10


def test_one_language_is_sent_but_a_name_that_began_with_both_keeps_them(
    stocked, round_, ask, server, monkeypatch
):
    def languages():
        system = server.requests[-1]["messages"][0]["content"]
        return "Amaran kandungan" in system, "Content warning" in system

    server.answer = lambda *_: "hate" if len(server.requests) < 3 else (401, "")
    with monkeypatch.context() as released:
        released.setattr("saring.annotate.rounds.asking.part_to_send", lambda *_: "guideline")
        assert ask("r1").status == 1
    with stocked.read() as db:
        assert "<guideline>\n{guideline}\n</" in annotate.store.model_runs(db)[0].prompts["label"]
    server.answer = lambda *_: "hate"
    assert ask("r1", "--json").json["votes"] == 12 and languages() == (True, True)
    assert ask("extra", "--new", 2).status == 0 and languages() == (True, True)
    assert "the guideline in English" in ask("r1", name="new").err and languages() == (False, True)


def test_a_server_that_reads_less_than_was_sent_gives_no_vote(
    stocked, ask, server, invent, write_csv, truth
):
    gold = [(f"p{number}", truth(text)) for number, text in enumerate(invent(30))]
    annotate.import_gold(stocked, write_csv("gold.csv", ["id", "label"], gold))
    context, sizes = 10**6, []

    def count(body):
        """As Ollama does, it drops the oldest messages after the first."""
        system, *rest = (len(message["content"]) // 3 for message in body["messages"])
        while rest[1:] and system + sum(rest) > context:
            del rest[0]
        sizes.append(min(system + sum(rest), context))
        return sizes[-1]

    server.count = count
    assert ask("extra", "--new", 9, "--examples", 8, name="roomy").status == 0
    assert len(server.requests) == 9 + 2
    needed = max(sizes[:2] + sizes[3:])
    for context, examples in ((needed - 1, 8), (512, 0)):  # noqa: B007
        assert "a longer context" in ask("extra", "--examples", examples).error
        assert annotate.list_model_runs(stocked)[-1].votes == 0
    context = needed
    assert ask("extra", "--examples", 8, "--json").json["votes"] == 9


def test_a_server_that_refuses_a_schema_is_asked_without(round_, ask, server):
    server.answer = lambda _, body: (422, "unsupported") if "response_format" in body else "hate"
    assert ask("r1", "--json").json["votes"] == 12
    assert len(server.requests) == 13


def test_concurrency_is_used_and_bounded(round_, ask, server):
    together, flying, most = threading.Barrier(3, timeout=20), set(), []

    def answer(post, _):
        flying.add(post)
        most.append(len(flying))
        if 2 <= len(most) <= 4:
            together.wait()
        flying.discard(post)
        return "hate"

    server.answer = answer
    assert ask("r1", "--concurrency", 3).status == 0
    assert max(most) == 3


def test_a_post_that_the_server_chokes_on_holds_up_no_other(stocked, round_, ask, server, saring):
    server.answer = lambda post, _: (500, "") if post == server.posts[0] else "hate"
    assert ask("r1").status == 1
    status = saring("-C", stocked.root, "status", "--json").json
    assert [(run_state["votes"], run_state["waiting"]) for run_state in status["sittings"]] == [
        (11, 1)
    ]
    server.answer = lambda *_: "hate"
    _, *resume = status["also"][0]["command"].split()
    assert saring("-C", stocked.root, *resume, "--json").json["answered"] == 1


@pytest.mark.parametrize(
    ("reply", "cure", "requests"),
    [
        ((401, "wrong key sk-very***"), "set SARING_MODEL_KEY", 1),
        ((403, "sk-very-secret is banned"), "may use this model", 1),
        ((404, "no such model"), "check --model", 1),
        ((429, "insufficient_quota"), "add credit", 1),
        ((429, "", ("Retry-After", "3600")), "pause of 60 minutes", 1),
        ((429, '[{"error": {"details": [{"retryDelay": "600s"}]}}]'), "pause of 10 minutes", 1),
        ((429, '{"quotaId": "RequestsPerDayPerProject", "retryDelay": "9s"}'), "tomorrow", 1),
        ((200, '{"error": {"code": 402, "message": "no credits"}}'), "add credit", 1),
        ((307, "", ("Location", "/elsewhere")), "redirects", 1),
        ((400, "sk-very-secret: temperature is unsupported"), "temperature is unsupported", 6),
        ((500, "sk-very-secret"), "keeps failing", 9),
        ((200, "x" * 2_000_000), "over a megabyte", 3),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_lasting_fault_stops_the_run_and_shows_no_key(
    stocked, round_, ask, server, monkeypatch, reply, cure, requests
):
    monkeypatch.setenv(endpoint.KEY, "sk-very-secret")
    server.answer = lambda *_: reply
    ran = ask("r1")
    assert cure in ran.error and "sk-very" not in ran.out + ran.err
    assert server.keys == ["Bearer sk-very-secret"] * requests
    files = (path for path in stocked.root.rglob("*") if path.is_file())
    assert not any(b"sk-very" in path.read_bytes() for path in files)


def test_an_address_that_will_not_do_is_refused_at_once(round_, ask, server):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        assert "Nothing answers" in ask("r1", "--url", url).error
    for url in (f"{server.url}?key=secret", server.url.replace("//", "//me:secret@"), "secret"):
        ran = ask("r1", "--url", url)
        assert "--url must be" in ran.error and "secret" not in ran.err
    assert ask("r1", "--url", f"{server.url}/chat/completions/").status == 0


def test_a_name_stands_for_one_model_and_no_person(stocked, round_, ask, server, saring):
    server.answer = lambda *_: (404, "")
    assert ask("r1", "--model", "mistyped").status == 1
    server.answer = lambda *_: "hate"
    assert ask("r1", "--set", "max_tokens=null", "--set", "seed=7").status == 0
    assert "max_tokens" not in server.requests[-1]
    assert ask("extra", "--new", 2).status == 0 and server.requests[-1]["seed"] == 7
    assert "another name" in ask("r1", "--model", "other").error
    assert "another name" in ask("r1", "--set", "temperature=1").error
    assert "Saring itself sets" in ask("r1", "--set", "stream=true").error
    refusal = ask("r1", "--set", "api_key=sk-123", name="keyed").error
    assert endpoint.KEY in refusal and "sk-123" not in refusal
    assert "on the team" in ask("r1", name="Ali").error
    ran = saring("-C", stocked.root, "annotate", "new", "r2", "--annotators", "ali,mei,TINY")
    assert "is a model" in ran.error


def test_its_own_answers_lead_to_further_questions(stocked, ask, server, truth, tmp_path):
    annotate.add_question(
        stocked, "target", "multi", options=["race", "faith"], when={"label": ["hate"]}
    )
    project = stocked.with_settings({})
    annotate.add_question(project, "words", "spans", when={"label": ["hate"]})
    project = stocked.with_settings({})

    def answer(post, body):
        asked = body["response_format"]["json_schema"]["schema"]["required"]
        return truth(post) if asked == ["label"] else '{"target": ["race", "faith"]}'

    server.answer = answer
    ran = ask("extra", "--new", 60)
    assert "up to 120 requests" in ran.err and "not asked to mark" in ran.err
    assert len(server.requests) == 80
    annotate.relabel(project, {"race": "ethnicity"}, question="target")
    given = Counter(row["label"] for row in answers(project, tmp_path))
    assert given == {"hate": 20, "non-hate": 40, "ethnicity;faith": 20}


def test_examples_are_gold_that_is_not_under_test(stocked, ask, server, invent, write_csv, truth):
    gold = [(f"p{number}", truth(text)) for number, text in enumerate(invent(12))]
    annotate.import_gold(stocked, write_csv("gold.csv", ["id", "label"], gold))
    hidden = annotate.new_round(stocked, "r1", size=20).hidden_gold
    assert hidden and f"Only {12 - hidden} gold" in ask("r1", "--examples", 12).error
    assert ask("r1", "--examples", 4).status == 0
    _, *shown, _ = (
        json.loads(message["content"]) if at else message
        for at, message in enumerate(server.requests[-1]["messages"])
    )
    posts, labels = [turn["post"] for turn in shown[::2]], [turn["label"] for turn in shown[1::2]]
    assert labels == [*map(truth, posts)] == ["hate", "non-hate"] * 2
    assert len(server.posts) == 20 + hidden and not {*posts} & {*server.posts}

    erasure = workflow.plan_forgetting(stocked, [f"p{invent(12).index(posts[0])}"])
    assert workflow.forget(stocked, erasure).elsewhere["model_endpoints"] == [server.url]
    assert ask("r1", "--json").json["requests"]["examples"] == 3


def test_nothing_is_erased_while_posts_are_being_sent(stocked, round_, server, monkeypatch):
    monkeypatch.setattr("saring.core.store.WAIT_SECONDS", 0.05)

    def erase(_):
        with pytest.raises(ProjectError, match="is using this project"):
            workflow.forget(stocked, workflow.plan_forgetting(stocked, ["p1"]))

    assert annotate.ask_model(
        stocked, "r1", "tiny", url=server.url, model="m", announce=erase
    ).votes


def test_a_round_for_models_is_none_of_the_peoples_business(stocked, ask, saring):
    assert ask("round-1", "--new", 40).status == ask("round-1", "--new", 40).status == 0
    assert "leave out --new" in ask("round-1", "--new", 5).error
    status = workflow.status(stocked)
    assert (status.rounds, status.unlabelled, status.also[0].command) == (
        [],
        60,
        "saring annotate new round-2",
    )
    for command in ("push", "pull", "close", "agreement", "report"):
        assert (
            "for models alone" in saring("-C", stocked.root, "annotate", command, "round-1").error
        )
    assert ask("more", "--new", 40, "--json").json["votes"] == 20
    annotate.discard_round(stocked, "round-1")
    assert [model_run.round for model_run in annotate.list_model_runs(stocked)] == ["more"]


@pytest.mark.slow
@pytest.mark.parametrize(("write", "paid_twice"), [(12, 1), (14, 0)])
def test_a_killed_run_pays_again_only_for_what_was_under_way(
    stocked, round_, ask, server, killed_at, write, paid_twice
):
    model = "--name", "tiny", "--url", server.url, "--model", "tiny-1", "--concurrency", 1
    assert killed_at(write, "-C", stocked.root, "annotate", "model", "r1", *model)
    assert len(server.requests) == 4
    assert ask("r1", "--json").json["votes"] == 12
    assert len(server.requests) == 12 + paid_twice
