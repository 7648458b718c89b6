"""Links, limits and erasure."""

import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
import requests

from saring import annotate, corpus, workflow
from saring.annotate.platforms.web.authentication import (
    WRONG_LINKS_A_MINUTE,
    Authenticator,
    WrongLink,
)
from saring.annotate.platforms.web.server import MAX_BYTES
from saring.core import InputError
from saring.core.serving import HEADERS


def test_a_link_opens_only_its_owners_tasks(stocked, team, phone, query):
    phones, other_round = team(), team("s")
    ali, mei = phones["ali"], phones["mei"]
    assert ali.send(mei.open[0], "hate") == ali.send(other_round["ali"].open[0], "hate") == "gone"
    assert query(stocked, "SELECT * FROM votes") == []
    mei.label(lambda _: "hate", note="nota mei")
    annotate.pull_round(stocked, "r")
    assert len(ali.open) == 6 and "nota mei" not in ali.get().text
    lead = phone(annotate.round_links(stocked, "r").progress)
    refused = ali.get("figures"), lead.get("work"), lead.post([])
    assert [response.status_code for response in refused] == [403] * 3


def test_links_stay_until_they_are_revoked_or_renewed(stocked, team, phone, saring):
    def links(*options):
        return saring("-C", stocked.root, "annotate", "links", "r", *options, "--json").json

    ali, first = team()["ali"], links()
    owner = ali.state["owner"]
    assert links() == first and len({*first["links"].values()}) == 3
    assert links("--revoke", "ALI")["revoked"] == links()["revoked"] == ["ali"]
    assert ali.get().status_code == ali.post([]).status_code == 403
    renewed = links("--renew", "ali", "--renew-progress")
    assert renewed["links"]["mei"] == first["links"]["mei"]
    assert phone(renewed["links"]["ali"]).state["owner"] == owner
    assert ali.get().status_code == phone(first["progress"]).get("figures").status_code == 403
    annotate.discard_round(stocked, "r")
    assert phone(renewed["links"]["ali"]).get().status_code == 403


def test_links_are_printed_with_qr_codes_under_any_base(stocked, team, saring):
    team()
    command = "-C", stocked.root, "annotate", "links", "r"
    shown = saring(*command, "--base", "https://example.org/label", "--annotator", "mei").out
    assert "mei: https://example.org/label/#" in shown and "█" in shown
    assert shown.count("https://") == 1
    assert "this computer only" in saring(*command).out
    assert "did you mean 'siva'" in saring(*command, "--revoke", "sivaa").error
    for base in ("example.org", "http://a:b@example.org", "http://x/#y", "http://[", "http://x:y"):
        assert "address will not do" in saring(*command, "--base", base).error


def test_wrong_links_are_limited_and_lock_out_nobody_else(stocked, team, phone):
    def codes(tokens):
        return [phone(f"#{token}").get().status_code for token in tokens]

    ali, mei, siva = team().values()
    limited = [403] * WRONG_LINKS_A_MINUTE + [429] * 5
    secrets = [letter * 32 for letter in "abcdefghijklmnopqrstuvwxy"]
    assert codes(["", "é", "9" * 40, *(f"99-{secret}" for secret in secrets[3:])]) == limited
    assert ali.get().status_code == 200
    for name in ("ali", "mei"):
        number = annotate.round_links(stocked, "r").links[name].split("#")[1].split("-")[0]
        assert codes(f"{number}-{secret}" for secret in secrets) == limited
    assert [device.get().status_code for device in (ali, mei, siva)] == [200, 429, 200]


def test_bad_requests_are_refused_and_every_response_has_the_headers(team):
    ali = team()["ali"]

    def post(data):
        return ali.client.post(
            "/answers", data=data, headers=ali.headers, content_type="application/json"
        )

    responses = [
        post(body) for body in ("{", "{}", "[" * 50_000, "[" + "1," * 200 + "1]", "[1, null]")
    ]
    responses += [post(" " * (MAX_BYTES + 1)), ali.get("corpus.db"), ali.get("a/b/label.js")]
    assert [response.status_code for response in responses] == [
        400,
        400,
        400,
        400,
        200,
        413,
        404,
        200,
    ]
    assert all(HEADERS.items() <= dict(response.headers).items() for response in responses)
    assert ali.send(ali.open[0], "hate", note="x" * 2001) == "unreadable"
    assert ali.send(ali.open[0], "hate", seconds=float("nan")) == "unreadable"


@pytest.mark.slow
def test_no_link_is_in_the_project_a_backup_or_a_release(
    stocked, team, truth, tmp_path, monkeypatch
):
    for device in team(size=60).values():
        device.label(truth)
    annotate.pull_round(stocked, "r")
    annotate.close_round(stocked, "r")
    corpus.make_release(stocked, "1.0.0")
    made, backup = annotate.round_links(stocked, "r"), tmp_path / "backup.zip"
    workflow.backup(stocked, backup)
    with zipfile.ZipFile(backup) as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    stored += b"".join(path.read_bytes() for path in stocked.root.rglob("*") if path.is_file())
    assert not any(link[-32:].encode() in stored for link in (*made.links.values(), made.progress))

    monkeypatch.setenv("SARING_HOME", str(tmp_path / "another computer"))
    elsewhere = annotate.round_links(workflow.restore(backup, tmp_path / "restored"), "r")
    assert {*elsewhere.links.values()}.isdisjoint(made.links.values())


def test_revoked_links_stay_revoked_after_a_restore(stocked, team, tmp_path):
    team()
    before = annotate.round_links(stocked, "r")
    file = workflow.backup(stocked, tmp_path / "backup.zip").file
    annotate.round_links(stocked, "r", revoke=["ali"], renew=["mei"], renew_progress=True)
    restored = workflow.restore(file, tmp_path / "restored")
    with restored.read() as db:
        for link in (before.links["ali"], before.links["mei"], before.progress):
            with pytest.raises(WrongLink):
                Authenticator().admit(db, link.partition("#")[2], "phone")
    after = annotate.round_links(restored, "r")
    assert (after.revoked, after.links) == (["ali", "mei"], {"siva": before.links["siva"]})


def test_forget_reaches_saved_answers_and_notes(stocked, team, query):
    ali = team()["ali"]
    erased, kept, *_ = ali.open
    ali.send(erased, "hate", note="rahsia besar")
    ali.send(kept, "hate", note=f"macam {erased['text']}")
    ((post,),) = query(stocked, f"SELECT post FROM tasks WHERE key = '{erased['key']}'")
    done = workflow.forget(stocked, workflow.plan_forgetting(stocked, [post]))
    assert done.elsewhere == {"web_pages_left_open": ["r"]}
    assert ali.send(erased, "hate") == "gone" and erased["text"] not in ali.get().text
    assert query(stocked, "SELECT note FROM votes") == [("macam [erased]",)]
    left = stocked.database.read_bytes()
    assert b"rahsia besar" not in left and erased["text"].encode() not in left


def test_broken_settings_make_phones_wait(stocked, team, caplog):
    ali, settings = team()["ali"], stocked.root / "saring.toml"
    good = settings.read_bytes()
    settings.write_bytes(b"labels = [")
    assert ali.get().status_code == 503 and "not valid TOML" in caplog.text
    settings.write_bytes(good)
    assert ali.get().status_code == 200


@pytest.mark.slow
def test_acknowledged_answers_survive_kill_9_among_other_commands(
    stocked, server, saring, query, tmp_path
):
    def run(*arguments):
        return saring("-C", stocked.root, *arguments, "--json").json

    run("annotate", "new", "r", "--via", "web", "--size", 30)
    made = run("annotate", "links", "r")
    assert made["served"] and all(link.startswith(server.url) for link in made["links"].values())
    with pytest.raises(InputError, match="another --port"):
        annotate.serve(stocked, port=server.port)

    def tap(link):
        """Answers until the server dies, and gives those that it acknowledged."""
        headers, saved = {"Authorization": f"Bearer {link.split('#')[1]}"}, []
        posts = requests.get(f"{server.url}work", headers=headers, timeout=60).json()["posts"]
        for number in count():
            key = posts[number % 20]["key"]
            sending = {"id": f"{number:08}", "key": key, "answers": {"label": ["hate"]}}
            try:
                sent = [sending | {"seconds": 1}]
                got = requests.post(f"{server.url}answers", json=sent, headers=headers, timeout=60)
            except requests.RequestException:
                return saved
            if got.ok and got.json()["receipts"] == ["saved"]:
                saved.append((key, sending["id"]))
        return None

    with ThreadPoolExecutor() as pool:
        tapping = [pool.submit(tap, link) for link in made["links"].values()]
        try:
            while not query(stocked, "SELECT 1 FROM votes LIMIT 1"):
                run("annotate", "pull", "r")
            run("annotate", "close", "r")
            run("backup", tmp_path / "backup.zip")
            run("annotate", "leave", "siva")
            ((spare,),) = query(
                stocked, "SELECT min(id) FROM posts WHERE id NOT IN (SELECT post FROM tasks)"
            )
            run("corpus", "forget", spare, "--yes")
        finally:
            server.kill()
    saved = {key for future in tapping for key in future.result()}
    stored = query(stocked, "SELECT key, submission FROM votes JOIN tasks ON number = task")
    assert saved and saved <= {*stored} and len(stored) - len(saved) <= 3
    assert not annotate.round_links(stocked, "r").served
    assert server.log.read_text(encoding="utf-8") == ""
