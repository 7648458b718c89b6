import time

from saring import annotate


def declare(phone, id_, at=None, **declaration):
    return phone.post([{"id": id_ * 8, "at": at or time.time(), **declaration}]).json["receipts"][0]


def test_consent_that_arrives_late_is_to_the_text_that_was_shown(stocked, team, query):
    ali = team()["ali"]
    shown, post = ali.state["consent"], ali.open[0]
    assert not shown["given"] and "pseudonym" in shown["html"]["en"]
    assert "pseudonym" not in shown["html"]["ms"]
    annotate.save_consent(stocked, "<script>New</script> terms")
    assert ali.send(post, "hate") == "saved"
    assert [declare(ali, "a", 86_400, consent=shown["digest"]) for _ in range(2)] == ["saved"] * 2
    assert query(stocked, "SELECT version, date(given_at) FROM consents") == [(1, "1970-01-02")]

    changed = ali.state["consent"]
    assert not changed["given"] and "<script>" not in changed["html"]["en"]
    assert declare(ali, "b", consent="never shown") == "gone"
    declare(ali, "c", consent=changed["digest"])
    assert ali.state["consent"]["given"]
    assert [person.version for person in annotate.list_consent(stocked)] == [2, None, None]
    stocked.consent.write_bytes(b"")
    assert ali.state["consent"] is None


def test_background_is_not_shown_back_and_a_retry_does_not_undo_its_withdrawal(stocked, team):
    ali, at = team()["ali"], time.time() - 60
    stocked.background.write_text("[[questions", encoding="utf-8")
    declare(ali, "a", at, background={"state": "Kedah"})
    assert (ali.state["background"], ali.state["background_given"]) == ([], ["state"])
    assert ali.open and "Kedah" not in ali.get().text
    declare(ali, "b", withdraw=True)
    declare(ali, "a", at, background={"state": "Kedah"})
    assert ali.state["background_given"] == []
