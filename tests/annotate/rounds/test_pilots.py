import pytest

from saring import annotate, corpus, workflow
from saring.core import InputError, open_project

TEAM = ["ali", "mei", "siva"]
OTHER = {"hate": "non-hate", "non-hate": "hate"}


@pytest.fixture
def vote(stocked, write_csv, texts, truth):
    """vote(name, numbers) imports a round on those posts, where siva errs on the `wrong` ones."""

    def record(name, numbers, wrong=(), people=TEAM, **options):
        labels = {number: truth(texts[f"p{number}"]) for number in numbers}
        rows = [(f"p{n}", y, y, OTHER[y] if n in wrong else y) for n, y in labels.items()]
        file = write_csv(f"{name}.csv", ["id", *people], rows)
        return annotate.import_votes(stocked, file, name, annotators=people, **options)

    return record


def steps(project):
    status = workflow.status(project)
    return [status.next, *(step.command for step in status.also)]


def test_a_pilot_is_reported_apart_and_reaches_a_release_only_as_gold(
    stocked, vote, write_csv, saring, query, tmp_path, caplog
):
    vote("trial", range(10), wrong=range(4), pilot=True)
    annotate.import_rulings(stocked, "trial", write_csv("r.csv", ["id", "label"], [("p0", "hate")]))
    closed = annotate.close_round(stocked, "trial")
    assert (closed.decided, [post.id for post in closed.open]) == (0, ["p1", "p2", "p3"])
    assert annotate.final_labels(stocked) == {} and workflow.status(stocked).labelled == 0
    assert workflow.find_posts(stocked, disputed=True).total == 4

    assert vote("main", range(5, 60)).left_out == {"on posts of a pilot": 15}
    annotate.close_round(stocked, "main")
    assert [draw.name for draw in annotate.round_draws(stocked)] == ["main"]
    measured = saring("-C", stocked.root, "annotate", "agreement", "--json").json
    assert (measured["items"], measured["fleiss_kappa"]["value"]) == (50, 1)
    kappa = measured["pilots"]["trial"]["fleiss_kappa"]["value"]
    assert kappa == annotate.agreement(stocked, "trial").fleiss_kappa.value < 0.5
    assert "pools a pilot" not in caplog.text
    assert annotate.agreement(stocked, ["trial", "main"]).items == 60
    assert "pools a pilot (trial)" in caplog.text
    page = workflow.report_project(stocked, tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<h3>Pilots</h3>" in page and [*workflow.survey(stocked).agreement] == ["main"]

    assert vars(annotate.adopt_gold(stocked, "trial")) == {
        **{"round": "trial", "added": 7, "known": 0, "unsettled": 3, "elsewhere": 0}
    }
    assert annotate.adopt_gold(stocked, "trial").known == 7
    assert sum(corpus.make_release(stocked, "1.0.0").rows.values()) == 57
    tested = query(stocked, "SELECT post FROM splits WHERE split = 'test'")
    assert tested and all(int(post[1:]) >= 10 for (post,) in tested)
    manifest = corpus.open_release(stocked, "1.0.0").manifest
    assert manifest["agreement"]["fleiss_kappa"]["value"] == 1
    assert manifest["drawn"] == {"imported": 50, "pilot": 7}
    card = (stocked.releases / "1.0.0" / "README.md").read_text(encoding="utf-8")
    assert "7 gold labels were adopted from a pilot" in card and "given by experts" not in card
    aside = manifest["set_aside"]
    assert (aside["undecided"], aside["unvoted"], aside["reannotated"]) == (0, 0, 0)
    with stocked.read() as db:
        rounds = annotate.agreement_by_round(db, stocked.settings.all_questions["label"])
    assert [(part["name"], part["kind"], part["items"]) for part in rounds] == [
        *(("trial", "pilot", 10), ("main", "main", 50))
    ]
    assert aside["pilots"][0]["fleiss_kappa"]["value"] == kappa

    with pytest.raises(InputError, match="are in a release"):
        annotate.make_pilot(stocked, "main")


def test_only_another_pilot_or_gold_takes_a_pilots_posts(stocked, vote, query):
    vote("trial", range(10), pilot=True)
    posts = {f"p{number}" for number in range(10)}
    with pytest.raises(InputError, match="was in a pilot"):
        annotate.new_round(stocked, "r", ids=["p1"])
    with pytest.raises(InputError, match="was in a pilot"):
        vote("r", range(10))
    assert annotate.new_round(stocked, "r", size=60).posts == 50
    assert annotate.new_round(stocked, "again", ids=["p1"], pilot=True).kind == "pilot"
    annotate.new_gold_round(stocked, "g", ["aminah"], pilot="trial")
    assert {post for (post,) in query(stocked, "SELECT post FROM items WHERE round = 4")} == posts
    assert annotate.adopt_gold(stocked, "trial").elsewhere == 10


def test_status_suggests_a_pilot_and_never_nags_about_it(stocked, saring, fill, truth):
    first, second, *_ = steps(stocked)
    assert (first, second) == (
        *("saring annotate new pilot-1 --pilot --size 12", "saring annotate new round-1"),
    )
    made = saring("-C", stocked.root, *first.split()[1:], "--push", "--json").json
    assert steps(stocked)[0] == "saring annotate pull pilot-1"
    fill(made["places"]["ali"][0], lambda text: (truth(text), "jelas"))
    fill(made["places"]["mei"][0], lambda text: OTHER[truth(text)])
    assert "To discuss: 12" in saring("-C", stocked.root, "annotate", "close", "pilot-1").out
    annotate.adjudicate(stocked, "pilot-1", unfinished=True)
    annotate.exclude(stocked, "siva", "pilot-1")
    assert steps(stocked)[0] == second and "pilot" not in str(steps(stocked))

    fill(stocked.rounds / "pilot-1" / "pilot-1-rulings-expert.xlsx", truth)
    assert annotate.adopt_gold(stocked, "pilot-1").added == 12
    assert {post.explanation for post in annotate.list_gold(stocked)} == {"jelas"}
    assert annotate.new_round(stocked, "left-open", size=5, pilot=True).hidden_gold == 0
    annotate.new_round(stocked, "r", size=5)
    assert steps(stocked) == ["saring annotate push r"]


def test_an_open_round_becomes_a_pilot_and_back(stocked, vote):
    vote("r", range(10), wrong=[1])
    annotate.close_round(stocked, "r")
    with pytest.raises(InputError, match="annotate reopen r"):
        annotate.make_pilot(stocked, "r")
    annotate.reopen_round(stocked, "r")
    with stocked.read() as db:
        before = annotate.snapshot(db)
    assert [annotate.make_pilot(stocked, "r").decisions for _ in range(2)] == [10, 0]
    annotate.close_round(stocked, "r")
    annotate.relabel(stocked, {"hate": "benci"})
    stocked = open_project(stocked.root)
    assert (workflow.status(stocked).labelled, annotate.agreement(stocked).items) == (0, 0)
    with stocked.read() as db:
        annotate.rewind(db, before, without=[])
        assert [row["kind"] for row in db.execute("SELECT kind FROM rounds")] == ["main"]

    annotate.make_pilot(stocked, "r", undo=True)
    assert steps(stocked)[0] == "saring annotate close r"
    assert annotate.close_round(stocked, "r").decided == 10
    annotate.reopen_round(stocked, "r")
    annotate.new_round(stocked, "review", ids=["p1"])
    with pytest.raises(InputError, match="also in review"):
        annotate.make_pilot(stocked, "r")


def test_a_closed_rounds_tie_does_not_hide_the_deposit(stocked, vote, write_csv):
    vote("main", range(40))
    annotate.close_round(stocked, "main")
    tied = write_csv("tied.csv", ["id", "ali", "mei"], [("p41", "hate", "non-hate")])
    annotate.import_votes(stocked, tied, "tied", annotators=TEAM[:2])
    annotate.close_round(stocked, "tied")
    corpus.make_release(stocked, "1.0.0")
    first, *_, statement, package = steps(stocked)
    assert (first, statement) == ("saring annotate adjudicate tied", "saring corpus statement")
    assert package.startswith("saring corpus package 1.0.0")


def test_several_rounds_count_each_persons_earliest_vote_on_a_post(stocked, vote, saring):
    vote("one", range(10), wrong=range(4), pilot=True)
    vote("two", range(12), people=["ali", "zul", "siva"], pilot=True)
    both = saring("-C", stocked.root, "annotate", "agreement", "two", "one", "ONE", "--json").json
    assert [both[key] for key in ("items", "votes", "repeated_votes", "unanimous")] == [
        12,
        46,
        20,
        8,
    ]
    assert {name: part["items"] for name, part in both["by_round"].items()} == {
        "one": 10,
        "two": 12,
    }
    assert both["by_round"]["two"]["fleiss_kappa"]["value"] == 1
