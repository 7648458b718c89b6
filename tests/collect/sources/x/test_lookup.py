import io

import pytest

from saring.collect import list_imports, look_up, plan_lookup
from saring.core import InputError, ServerError


@pytest.fixture
def shared(x, write_csv):
    x.publish("bodoh", 130)
    ids = [post["id"] for post in x.posts]
    del x.posts[:3]
    rows = [*((post, "") for post in ids), ("7508169969612620561", "tiktok"), ("s-ab12-1", "")]
    return write_csv("shared.csv", ["id", "platform"], rows)


def test_the_cost_comes_first_and_the_gone_are_counted(project, x, shared, saring, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))
    refused = saring("-C", project.root, "collect", "lookup", shared)
    assert "130 on X, for up to $0.65" in refused.err and "--platform" in refused.err
    assert "Nothing was fetched" in refused.error and not x.requests
    done = saring("-C", project.root, "collect", "lookup", shared, "--json").json
    assert (done["found"], len(done["gone"]), done["others"]) == (127, 3, 2)
    assert [(source.source, source.paid_for) for source in list_imports(project)] == [
        ("X lookup", 127)
    ]


def test_an_interrupted_lookup_pays_for_nothing_twice(project, x, shared):
    x.script = [None, (200, {"errors": [{"title": "Internal Error"}]})]
    with pytest.raises(ServerError, match="Internal Error"):
        look_up(project, plan_lookup(project, shared))
    look_up(project, plan_lookup(project, shared))
    assert len(x.sold) == len({*x.sold}) == 127


def test_rounded_ids_and_files_without_any_are_refused(project, write):
    with pytest.raises(InputError, match="rounded"):
        plan_lookup(project, write("a.csv", "id\n1.29403E+18\n"))
    with pytest.raises(InputError, match="no id of a post on X or YouTube"):
        plan_lookup(project, write("a.csv", "id\n12\n"))
