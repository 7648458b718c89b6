import pytest

from saring import annotate

HOSTILE = "<script>document.title='ran'</script><img src=x> kau bodoh @ali"


@pytest.fixture
def report(project, write_csv):
    rows = []
    for number in range(60):
        hard = number < 15
        text = HOSTILE if number == 0 else f"{'babi' if hard else 'gila'} nombor {number}"
        label = "hate" if number % 2 else "non-hate"
        for name in ("ali", "mei", "siva"):
            dissent = hard and name == "siva"
            vote = ("hate" if label == "non-hate" else "non-hate") if dissent else label
            rows.append((number, text, name, vote, "<b>ragu</b>" * dissent))
    file = write_csv("votes.csv", ["item", "text", "annotator", "label", "note"], rows)
    for name in ("r1", "r2"):
        annotate.import_votes(project, file, name)
    return annotate.close_round(project, "r2").report


def test_it_says_who_differs_and_on_what(report):
    page = report.read_text(encoding="utf-8")
    assert "siva is outvoted on 25% of posts" in page
    assert "100% of the 14 posts with “babi”" in page
    assert "<script>" not in page and "@ali" not in page


@pytest.mark.slow
def test_in_a_browser_it_is_whole_and_posts_are_text(report, browser):
    page = browser.new_page()
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(report.as_uri())
    assert (page.title(), requested) == ("Round r2", [report.as_uri()])
    assert HOSTILE.replace("@ali", "@USER") in page.locator(".post").all_inner_texts()
    assert "<b>ragu</b>" in page.locator(".note").all_inner_texts()
    assert page.locator("img").evaluate("image => image.naturalWidth") > 0
