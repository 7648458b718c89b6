import re
from io import BytesIO

import pytest

from saring import collect, workflow
from saring.dashboard.forms import file_name

MARKUP = "<img src=x onerror=alert(1)> \"'><script>alert(2)</script> {{ 7 * 7 }}"


def test_only_the_link_lets_a_browser_in(tab):
    cookie = tab.first.headers["Set-Cookie"]
    assert tab.first.status_code == tab.get("posts").status_code == 200
    assert {"HttpOnly", "SameSite=Strict", f"Path=/{tab.keys.path}/"} <= {*cookie.split("; ")}
    stranger, root = (
        tab.app.test_client(use_cookies=False),
        tab.base.removesuffix(f"{tab.keys.path}/"),
    )
    for url in (
        root,
        tab.base,
        f"{tab.base}?secret=é",
        f"{tab.base}style.css",
        f"{tab.base}nothing",
    ):
        refused = stranger.get(url)
        assert refused.status_code == 403 and "Set-Cookie" not in refused.headers
        assert tab.keys.path not in refused.text
    # Neither half is of use without the other.
    headers = {"Cookie": cookie.partition(";")[0]}
    assert stranger.get(f"{root}posts", headers=headers).status_code == 403
    assert stranger.get(f"{tab.base}posts", headers=headers).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://127.0.0.1:8780"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:5000", "Sec-Fetch-Site": "same-site"},
        {"Origin": "http://127.0.0.1:5000", "Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_and_ports_are_refused(tab, headers):
    assert tab.get("posts", headers=headers).status_code == 403
    assert tab.send("filter", headers).status_code == tab.send("filter", {}).status_code == 403
    assert not tab.site.jobs


def test_the_link_is_refused_under_another_name_or_through_a_proxy(tab):
    assert tab.client.get(f"http://other.example:5000/{tab.keys.link}").status_code == 403
    assert tab.get("posts", environ_base={"REMOTE_ADDR": "192.0.2.7"}).status_code == 403


def test_the_page_keeps_off_the_annotators_port(project, saring):
    assert "tunnel" in saring("-C", project.root, "open", "--port", 8780, "--no-browser").error


def test_what_people_wrote_stays_text(tab, project, stock, invent):
    stock([f"kau {MARKUP}", *invent(5)], note=MARKUP)
    pages = [
        tab.do("example", post="p0", label="hate", reason=MARKUP, _back="./guideline").page,
        tab.do("keywords", words=MARKUP, _back="./words").page,
        tab.attempt("team", annotators=MARKUP, _back="./labels").page,
        *(tab.get(route).text for route in ("posts", "posts?q=script", "post?id=p0")),
        tab.get("post", query_string={"id": MARKUP}).text,
        tab.get(f"download?job={tab.do('report', file='r.html', with_posts='on').id}").text,
    ]
    for page in pages:
        assert "&lt;img" in page and "<img src=x" not in page and "<script>" not in page
    policy = tab.first.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


@pytest.mark.parametrize(
    "name", ["../../up.csv", "..\\up.csv", "/up.csv", "C:up.csv", "..", "NUL.csv"]
)
def test_a_dropped_file_stays_in_its_folder(tab, project, name):
    job = tab.attempt("import", files=(BytesIO(b"a,b\n1,2\n"), name), text_column="missing")
    (kept,) = (path for path in project.transfers.rglob("*") if path.is_file())
    assert kept == job.folder / file_name(name) and re.fullmatch(r"[\w.]+", kept.name)
    assert not [*project.root.parent.glob("up.csv"), *project.root.glob("up.csv")]


def test_downloads_and_uploads_have_their_limits(tab, project, stock, invent):
    stock(invent(3))
    assert tab.get("file?path=rounds/r/r-siva.xlsx").data[:2] == b"PK"
    for path in ("corpus.db", "rounds/../corpus.db", "rounds/r/../../corpus.db", project.database):
        assert tab.get("file", query_string={"path": str(path)}).status_code == 404
    report = tab.do("report", file="../../../out.html")
    assert report.download.name == "out.html" and report.folder in report.download.resolve().parents
    assert "example" not in tab.get(tab.send("filter", _back="//a.example").location).location
    tab.app.config["MAX_CONTENT_LENGTH"] = 5000
    assert tab.send("import", files=(BytesIO(b"text\n" * 2000), "big.csv")).status_code == 413


@pytest.mark.parametrize("from_page", [True, False])
def test_erasing_reaches_all_that_the_page_keeps(tab, project, stock, invent, write_csv, from_page):
    secret = "zuraidah *gila*"
    stock([secret, *invent(5)])
    tab.do("example", post="p0", label="hate")
    tab.do("review", name="again", ids="p1", annotators="a,b,c", push="on")
    tab.do("report", file="report.html", with_posts="on")
    failed = tab.attempt("import", files=write_csv("odd.csv", ["a", secret], [[1, secret]]))
    assert (failed.folder / "odd.csv").is_file() and "zuraidah" in tab.text("posts?q=zuraidah")
    asking = tab.text("selection?to=erase&ids=p0")
    assert "This erases 1 post" in asking and secret in asking
    assert collect.funnel(project).collected == 6
    if from_page:
        assert "Erased 1 post and 3 votes" in tab.do("erase", ids="p0").page
    else:
        workflow.forget(project, workflow.plan_forgetting(project, ["p0"]))
    assert "zuraidah" not in tab.text(f"add?job={failed.id}") and failed.id not in tab.site.jobs
    files = (path for path in project.root.rglob("*") if path.is_file())
    assert [path for path in files if b"zuraidah" in path.read_bytes()] == []
