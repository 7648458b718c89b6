import html
import re
import secrets
from contextlib import ExitStack
from io import BytesIO

import openpyxl
import pytest
from jinja2 import BytecodeCache

from saring import annotate, collect
from saring.core.serving import mounted
from saring.dashboard.server import create_app
from saring.dashboard.site import Dashboard
from saring.dashboard.trust import HEADERS, Secrets

ORIGIN = "http://127.0.0.1:5000"


class CompiledTemplates(BytecodeCache):
    """Compiling the templates would take longer than most tests."""

    def __init__(self):
        self.code = {}

    def load_bytecode(self, bucket):
        bucket.code = self.code.get(bucket.key)

    def dump_bytecode(self, bucket):
        self.code[bucket.key] = bucket.code


COMPILED = CompiledTemplates()


class Tab:
    """Makes the requests of a browser that has opened the link, with no server between."""

    def __init__(self, site):
        self.site, self.keys = site, Secrets()
        self.app = create_app(site, self.keys)
        self.app.testing, self.app.jinja_env.bytecode_cache = True, COMPILED
        self.app.wsgi_app = mounted(self.app.wsgi_app, HEADERS)
        self.client, self.base = self.app.test_client(), f"{ORIGIN}/{self.keys.path}/"
        self.first = self.client.get(f"{ORIGIN}/{self.keys.link}")

    def get(self, route, **options):
        return self.client.get(self.base + route.removeprefix("./"), **options)

    def text(self, route):
        response = self.get(route)
        assert response.status_code == 200, response.text
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())

    def send(self, action, headers=None, /, **fields):
        """A path among the `fields` is a file that is dropped in."""

        def sent(value):
            if isinstance(value, list):
                return [*map(sent, value)]
            return (BytesIO(value.read_bytes()), value.name) if hasattr(value, "name") else value

        form = {"_action": action, "_form": action, "_token": secrets.token_hex(), "_back": "./"}
        form |= {name: sent(value) for name, value in fields.items()}
        headers = {"Origin": ORIGIN} if headers is None else headers
        return self.client.post(f"{self.base}do", data=form, headers=headers)

    def attempt(self, action, /, **fields):
        """Send a form, and give its finished job, with the screen that follows as its `page`."""
        response = self.send(action, **fields)
        assert response.status_code == 303, response.text
        job = self.site.jobs[response.location.partition("=")[2]]
        assert job.finished.wait(120)
        shown = self.get(self.get(response.location).location)
        assert shown.status_code == 200, shown.text
        job.page = shown.text
        return job

    def do(self, action, /, **fields):
        job = self.attempt(action, **fields)
        assert job.error is None
        assert re.search(r'class="outcome".*?>\s*<p>', job.page, re.DOTALL), "It says nothing."
        return job


@pytest.fixture
def open_tab():
    with ExitStack() as sites:
        yield lambda folder: Tab(sites.enter_context(Dashboard(folder)))


@pytest.fixture
def tab(project, open_tab):
    return open_tab(project.root)


@pytest.fixture(scope="session")
def fill():
    def fill_in(workbook, hateful=lambda text: "bodoh" in text, note=None):
        book = openpyxl.load_workbook(workbook)
        for _, text, *_, label, remark in book["posts"].iter_rows(min_row=2):
            label.value, remark.value = "hate" if hateful(text.value) else "non-hate", note
        book.save(workbook)
        return workbook

    return fill_in


@pytest.fixture
def stock(project, write_csv, fill):
    """stock(texts) labels posts p0, p1 and so on in the round r, where Siva sees only hate."""

    def label(texts, name="posts.csv", note=None):
        rows = [(f"p{number}", text) for number, text in enumerate(texts)]
        collect.import_posts(project, write_csv(name, ["id", "text"], rows))
        collect.filter_posts(project.with_setting("filters.language", "off"))
        team = ["aminah", "meiling", "siva"]
        made = annotate.new_round(project, "r", size=len(texts), annotators=team, push=True)
        fill(made.places["aminah"][0], note=note)
        fill(made.places["meiling"][0])
        fill(made.places["siva"][0], lambda text: True)
        annotate.close_round(project, "r")

    return label
