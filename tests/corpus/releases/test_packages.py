import re
import shutil
import zipfile
from pathlib import Path

import pyarrow.parquet
import pytest
import yaml

from saring import annotate, collect, corpus, train, workflow
from saring.core import InputError, ProjectError, init_project, open_project
from saring.core.posts.public_ids import PublicIds
from saring.core.posts.store import id_from_text
from saring.core.questions import Question
from saring.core.statement import write_statement
from saring.core.tables import read_table, write_table
from saring.corpus.package_imports import _prefix
from saring.corpus.releases.card import write_card

LABELS = ["biasa", "kasar", "benci"]
QUESTIONS = [
    Question("target", "multi", ("race", "religion"), when={"label": ("benci",)}),
    Question("words", "spans", when={"label": ("benci",)}),
    Question("severity", options=("low", "high"), when={"label": ("benci",)}),
]
PEOPLE = ["Zulaikha", "Ganesan", "Xiuying"]
PLATFORMS = ["x", "whatsapp", "reddit"]


def id_of(number):
    return f"17900000000000{number:04}1" if number % 3 == 0 else f"p{number}"


def votes_on(number):
    """Posts 0 and 1 are tied, and every seventh has a dissenter."""
    label = LABELS[number // 3 % 3]
    dissent = LABELS[(number // 3 + 1) % 3] if number % 7 == 0 else label
    return LABELS if number < 2 else [label, label, dissent]


@pytest.fixture(scope="module")
def made(tmp_path_factory, invent):
    """A pilot, a round and release 1.0.0. Each text from X or a chat has rahsia in it."""
    folder = tmp_path_factory.mktemp("made")
    project = init_project(folder / "project", LABELS, QUESTIONS).with_settings(
        {
            "dataset.title": "Korpus Benci",
            "dataset.licence": "cc-by-4.0",
            "dataset.authors": ["Nur Aina binti Ahmad", "Tan, Mei Ling"],
            "annotation.annotators": ["expert"],
        }
    )
    texts = [
        f"@orang_{n} {text} {'terbuka' if n % 3 == 2 else 'rahsia'}{n}"
        for n, text in enumerate(invent(60))
    ]
    posts = [
        {"id": id_of(n), "text": text, "platform": PLATFORMS[n % 3], "negeri": "Johor"}
        # Each post's columns repeat it, and quote the one before it or one that was not collected.
        | {"salinan": text, "title": texts[n - 1] if n % 3 else "rahsia induk"}
        for n, text in enumerate(texts)
    ]
    write_table(folder / "posts.csv", [*posts[0]], posts)
    collect.import_posts(project, folder / "posts.csv")
    trials = [
        {"item": f"cuba{n}", "text": text, "annotator": person, "label": label}
        for n, text in enumerate(invent(4, seed="pilot"))
        for person, label in zip(PEOPLE, LABELS, strict=True)
    ]
    write_table(folder / "pilot.csv", [*trials[0]], trials)
    annotate.import_votes(project, folder / "pilot.csv", "pilot", pilot=True)
    votes = [
        {"item": id_of(n), "annotator": person, "label": label, "note": texts[n]}
        | {"target": "", "words": "", "severity": ""}
        | (
            {
                "target": ["race", "race;religion", "none"][(n + at) % 3 if n % 2 else 0],
                "words": texts[n].split()[-1 if at else -2],
                "severity": "high" if at else "low",
            }
            if label == "benci"
            else {}
        )
        for n in range(60)
        for at, (person, label) in enumerate(zip(PEOPLE, votes_on(n), strict=True))
    ]
    correction = votes[9] | {"label": "biasa"}
    write_table(folder / "votes.csv", [*votes[0]], [*votes, correction])
    annotate.import_votes(project, folder / "votes.csv", "r1-zulaikha")
    write_table(folder / "ruling.csv", ["item", "label"], [{"item": "p1", "label": "kasar"}])
    annotate.import_rulings(project, "r1-zulaikha", folder / "ruling.csv")
    annotate.close_round(project, "r1-zulaikha")
    corpus.make_release(project, "1.0.0", metadata=["negeri", "salinan", "title"])
    return project


@pytest.fixture
def owner(made, tmp_path):
    return open_project(shutil.copytree(made.root, tmp_path / "owner"))


@pytest.fixture(scope="module")
def package(made):
    return corpus.package_release(made, "1.0.0", made.root.with_name("korpus.zip")).output


@pytest.fixture(scope="module")
def unpacked(package):
    shutil.unpack_archive(package, folder := package.with_suffix(""))
    return folder


def records(project, version="1.0.0"):
    return corpus.open_release(project, version).records()


def kappa_on_card(project, version="1.0.0"):
    return corpus.open_release(project, version).manifest["agreement"]["fleiss_kappa"]["value"]


def all_that_is_in(folder):
    return "\n".join(
        str(pyarrow.parquet.read_table(file).to_pylist())
        if file.suffix == ".parquet"
        else zipfile.ZipFile(file).read("word/document.xml").decode()
        if file.suffix == ".docx"
        else file.read_bytes().decode(errors="replace")
        for file in folder.rglob("*.*")
    )


def test_no_withheld_text_and_no_annotators_name_is_in_any_file(made, unpacked):
    private, public = all_that_is_in(made.releases / "1.0.0"), all_that_is_in(unpacked)
    assert "rahsia4" in private and "rahsia induk" in private and "zulaikha" in private
    assert not re.search("|".join(["rahsia", *PEOPLE]), public, re.IGNORECASE)
    rows = corpus.read_release(unpacked).records()
    assert {row["platform"] for row in rows if row["text"]} == {"reddit"}
    assert {row["metadata"]["negeri"] for row in rows} == {"Johor"}
    assert all("terbuka" in row["metadata"]["salinan"] for row in rows if row["text"])


def test_a_platform_that_is_learned_after_the_release_withholds_too(
    project, add, labelled, write_csv, tmp_path
):
    add(rows := labelled(40))
    corpus.make_release(project, "1.0.0")
    chat = write_csv("chat.csv", ["id", "text", "label"], rows[:5])
    corpus.import_corpus(project, chat, platform="whatsapp")
    assert corpus.package_release(project, "1.0.0", tmp_path / "p.zip").withheld == {"whatsapp": 5}


def test_marked_words_and_examples_come_only_from_what_may_be_shared(made, unpacked):
    def table(folder, name):
        rows = read_table(folder / "tables" / f"{name}.csv").all_rows()
        return [[*row.cells.values()] for row in rows]

    private, rows = made.releases / "1.0.0", records(made)
    shared = [row for row in rows if row["platform"] == "reddit"]
    marked = sorted(row["text"].split()[-1] for row in shared if row["words"])
    for folder in (private, unpacked):
        assert table(folder, "words-words") == [[word, "1", "1"] for word in marked] != []
        examples = {(label, text.removeprefix("'")) for label, text in table(folder, "examples")}
        trained = {(LABELS[row["label"]], row["text"]) for row in shared if row["split"] == "train"}
        assert len(examples) == 9 and examples <= trained
    targets = [row["target"] for row in shared if row["target"] is not None]
    race, _, everybody = table(unpacked, "target-platforms")
    hits = sum("race" in target for target in targets)
    assert (race[1], everybody[1]) == (f"{hits} ({hits / len(targets):.1%})", str(len(targets)))


def test_later_answers_reach_the_package_but_no_withheld_post_in_them(owner, tmp_path, caplog):
    quoted = next(row["text"] for row in records(owner) if row["platform"] == "whatsapp")
    answers = {"Annotators": "ZULAIKHA and two more.", "Experts": "One expert."}
    answers["Purpose"] = f"To study hate.\nSuch as {quoted.upper()}!"
    write_statement(owner.statement, answers)
    package = corpus.package_release(owner, "1.0.0", tmp_path / "later.zip").output
    shutil.unpack_archive(package, folder := tmp_path / "later")
    card = (folder / "README.md").read_text(encoding="utf-8")
    assert "**Purpose.** To study hate.\n\n\\[withheld\\]" in card
    assert "after the release was made" in card and "answers on Purpose" in caplog.text
    assert "name stands in the answer on Annotators, and" in caplog.text
    assert "rahsia" not in all_that_is_in(folder).lower()
    assert corpus.verify_release(owner, "1.0.0").ok and corpus.verify_package(package).ok


def test_no_digest_of_a_withheld_or_masked_text_goes_out_and_its_public_id_lasts(
    project, invent, write, write_csv, tmp_path
):
    said = invent(31, seed="chat")
    lines = (f"13/03/2026, 10:{n:02} - Siti: {text}" for n, text in enumerate(said[:10]))
    collect.import_posts(project, write("Chat with Siti.txt", "\n".join(lines)))
    # No ids, one id for several texts, and a copy that the release leaves out.
    rows = [("", text, "") for text in said[10:20]] + [("7", text, "") for text in said[20:30]]
    parent = id_from_text(said[10])
    rows += [("", said[10], ""), ("", said[30], parent)]
    file = write_csv("more.csv", ["id", "text", "parent_id"], rows)
    collect.import_posts(project, file, platform="whatsapp", id_column="id")
    texts = [f"{text} 012-345 678{n}" if n < 4 else text for n, text in enumerate(invent(9))]
    collect.import_posts(project, write_csv("open.csv", ["text"], zip(texts)), platform="reddit")
    posts = workflow.find_posts(project, limit=99).posts
    votes = [(p.id, *["hate" if "bodoh" in p.text else "non-hate"] * 2) for p in posts]
    annotate.import_votes(project, write_csv("v.csv", ["id", "a", "b"], votes), "r")
    annotate.close_round(project, "r")

    def packaged(version, **options):
        corpus.make_release(project, version, metadata=["parent", "thread"])
        done = corpus.package_release(project, version, tmp_path / f"{version}.zip", **options)
        shutil.unpack_archive(done.output, tmp_path / version)
        return corpus.read_release(tmp_path / version)

    first, own = packaged("1.0.0"), corpus.open_release(project, "1.0.0")
    withheld = [row for row in own.records() if row["platform"] == "whatsapp"]
    assert {re.sub("[0-9a-f]{8,}", "", row["id"]) for row in withheld} == {
        "m--1",
        "s--1",
        "7",
        "7~",
    }
    assert own.manifest["left_out"] and parent in [row["metadata"]["parent"] for row in withheld]
    masked = [row for row in own.records() if "[PHONE]" in row["text"]]
    named = [(row["id"], row["metadata"]["thread"]) for row in withheld + masked]
    digests = {own.digest, *re.findall("[0-9a-f]{8,}", str(named))}
    digests |= {row["group"] for row in withheld + masked if row["id"] != "7"}
    corpus.export_release(project, "1.0.0", tmp_path / "1.0.0" / "table.csv")
    public = all_that_is_in(first.folder)
    assert len(masked) == 4 and [hidden for hidden in (*digests, "Siti") if hidden in public] == []

    rows = first.records()
    voted = annotate.read_vote_file(first.folder / "votes" / "label.csv").votes
    assert {item for item, _, _ in voted} == {"unreleased-1", *(row["id"] for row in rows)}
    pairs = [*zip(own.records(), rows, strict=True)]
    assert sum(ours == row for ours, row in pairs) == 5
    assert "[PHONE]" in (first.folder / "tables" / "examples.csv").read_text(encoding="utf-8")
    whole = packaged("1.1.0", with_text=True).records()
    assert [row["id"] for row in whole] == [row["id"] for row in rows]
    with pytest.raises(InputError, match="own release"):
        corpus.import_corpus(project, tmp_path / "1.0.0.zip")

    keyed = {row["id"]: ours["id"] for ours, row in pairs if row["id"] != ours["id"]}
    with init_project(tmp_path / "other").read() as db:
        assert keyed.keys().isdisjoint(map(PublicIds(db).of, keyed.values()))
    plan = workflow.plan_forgetting(project, [*keyed], keep_copies=True)
    assert ({*plan.posts}, plan.unknown) == ({*keyed.values()}, [])
    again = write_csv("again.csv", ["id", "a", "b"], [(name, "hate", "hate") for name in keyed])
    review = annotate.new_round(project, "review", annotators=[*"abc"], posts=again)
    assert review.posts == annotate.import_votes(project, again, "again").posts == len(keyed)


def test_only_the_public_card_claims_a_licence(made, unpacked):
    private, public = (
        (folder / "README.md").read_text(encoding="utf-8").split("---\n", 2)[1:]
        for folder in (made.releases / "1.0.0", unpacked)
    )
    assert private[1].lstrip().startswith("**This is the project's private copy")
    assert "license" not in yaml.safe_load(private[0])
    assert yaml.safe_load(public[0])["license"] == "cc-by-4.0"
    assert "private copy" not in public[1] and "does not cover the posts' text" in public[1]


def test_votes_do_not_go_out_once_consent_is_withdrawn(owner, write_csv, tmp_path):
    form = write_csv("no.csv", ["annotator", "consent", "date"], [("Ganesan", "no", "2025-03-01")])
    annotate.import_consent(owner, form)
    for share, name in ((corpus.package_release, "p.zip"), (corpus.export_release, "p.csv")):
        with pytest.raises(ProjectError, match="annotate exclude Ganesan"):
            share(owner, "1.0.0", tmp_path / name)
        assert not (tmp_path / name).exists()
    annotate.exclude(owner, "Ganesan")
    corpus.make_release(owner, "1.1.0")
    shutil.unpack_archive(
        corpus.package_release(owner, "1.1.0", tmp_path / "p.zip").output, tmp_path
    )
    votes = read_table(tmp_path / "votes" / "label.csv").all_rows()
    assert len({vote.cells["annotator"] for vote in votes}) == 2


def test_titles_that_end_alike_are_two_corpora():
    titles = ["Malay hate speech corpus, 2026", "Indonesian hate speech corpus, 2026"]
    names = [*map(_prefix, [*titles, f"{titles[0]} (2)", "x" * 40, "x" * 41])]
    assert len({*names}) == 5 and max(map(len, names)) <= 24
    assert names[0].startswith("malay-hate-speech-")


def test_a_card_counts_one_of_anything_in_the_singular(made, tmp_path):
    release = corpus.open_release(made, "1.0.0")
    aside = dict.fromkeys(("undecided", "unvoted", "reannotated", "changed"), 1)
    facts = release.manifest | {"set_aside": aside, "drawn": {"listed": 1}, "conflicts": [["a"]]}
    rows = [release.records(split)[0] | {"source": split} for split in corpus.SPLITS]
    write_card(shutil.copytree(release.folder, tmp_path / "copy"), facts, rows, set())
    card = (tmp_path / "copy" / "README.md").read_text(encoding="utf-8")
    assert "1 post was re-annotated" in card and "1 was picked from a list" in card
    assert not re.findall(r"(?<![\d,.])\b1 (?:\w+ )?(?:posts|rows|texts|were|are|have)\b", card)


def test_the_same_release_gives_the_same_bytes(owner, package, tmp_path):
    annotate.exclude(owner, "Ganesan")
    again = corpus.package_release(owner, "1.0.0", shutil.copy(package, tmp_path))
    assert again.output.read_bytes() == package.read_bytes()


def test_a_package_is_not_written_over_a_backup(owner, tmp_path):
    workflow.backup(owner, backup := tmp_path / "corpus.zip")
    with pytest.raises(InputError, match="exists, and is no package"):
        corpus.package_release(owner, "1.0.0", backup)


def test_datasets_and_mlcroissant_load_it_and_the_codebook_has_every_column(unpacked, tmp_path):
    import datasets
    import mlcroissant

    loaded = datasets.load_dataset(str(unpacked), cache_dir=str(tmp_path))
    assert loaded["train"].features["label"].names == LABELS
    described = mlcroissant.Dataset(unpacked / "croissant.json")
    assert not described.metadata.issues.errors
    for split, rows in loaded.items():
        for row, record in zip(rows, described.records(split), strict=True):
            record = {key.removeprefix(f"{split}/"): value for key, value in record.items()}
            assert record.keys() == row.keys()
            assert record["id"].decode() == row["id"]
            assert (record["text"] and record["text"].decode()) == row["text"]
            assert (record["label"], record["words"]) == (row["label"], row["words"])
            assert [vote[f"{split}/votes/label"] for vote in record["votes"]] == [
                vote["label"] for vote in row["votes"]
            ]
            assert record["metadata"][f"{split}/metadata/negeri"] == b"Johor"
    assert len([*described.records("votes-label")]) == 180
    codebook = (unpacked / "codebook.md").read_text(encoding="utf-8")
    assert {*re.findall(r"^\| `(\w+)`", codebook, re.MULTILINE)} == {
        *loaded["train"].column_names,
        *("item", "annotator"),
    }


def test_the_citation_names_the_authors_as_given(unpacked):
    cited = yaml.safe_load((unpacked / "CITATION.cff").read_bytes())
    assert (cited["title"], cited["license"]) == ("Korpus Benci", "CC-BY-4.0")
    assert cited["authors"] == [
        {"name": "Nur Aina binti Ahmad"},
        {"family-names": "Tan", "given-names": "Mei Ling"},
    ]


def test_the_votes_give_the_cards_kappa_where_the_rows_do_not(made, package, unpacked, saring):
    def kappa(file):
        return annotate.read_vote_file(file).measure().fleiss_kappa.value

    stated = pytest.approx(kappa_on_card(made), abs=1e-12)
    assert kappa(unpacked / "votes" / "label.csv") == stated != kappa(unpacked)
    checked = saring("corpus", "verify", package, "--json").json
    assert checked["ok"] and checked["fleiss_kappa"] == stated


def test_a_second_researcher_gets_the_same_rows_kappa_and_score(
    made, owner, project, tmp_path, saring
):
    whole = corpus.package_release(owner, "1.0.0", tmp_path / "whole.zip", with_text=True).output
    assert (
        "Next: saring corpus release" in saring("-C", project.root, "corpus", "import", whole).out
    )
    second = open_project(project.root)
    assert (second.settings.labels, second.settings.questions) == ((*LABELS,), (*QUESTIONS,))
    again = corpus.import_corpus(second, whole)
    assert (again.added, again.known, again.relabelled, again.votes) == (0, 59, 0, 180)
    agreement = annotate.agreement(second)
    assert (agreement.votes, agreement.fleiss_kappa.value) == (
        180,
        pytest.approx(kappa_on_card(owner)),
    )
    for question in ("target", "words"):
        assert annotate.agreement_on(second, question) == annotate.agreement_on(owner, question)
    work = annotate.overview(second)
    assert [(round_.next, round_.posts, round_.decided) for round_ in work.rounds] == [
        (None, 60, 0)
    ]
    assert work.unasked == {"target": 0, "words": 0, "severity": 0}
    with pytest.raises(InputError, match="came with a package"):
        annotate.import_votes(second, made.root.with_name("votes.csv"), work.rounds[0].name)

    corpus.make_release(second, "1.0.0")
    own = dict.fromkeys(["source", "position", "round", "metadata"])
    assert [row | own for row in records(second)] == [row | own for row in records(owner)]
    assert any(row["words"] for row in records(second))
    assert corpus.open_release(second, "1.0.0").manifest["set_aside"]["reannotated"] == 0
    ours, theirs = (train.fit(at, "ngram", release="1.0.0").test for at in (owner, second))
    assert ours == theirs

    annotate.relabel(second, {"race": "kaum"}, question="target")
    corpus.make_release(second := open_project(second.root), "1.1.0")
    assert ["kaum"] in [row["target"] for row in records(second, "1.1.0")]


def test_texts_that_come_late_take_over_their_votes_and_spans(made, package, project, query):
    first = corpus.import_corpus(project, package)
    assert (first.added, first.missing) == (20, 39)
    project, stated = open_project(project.root), pytest.approx(kappa_on_card(made))
    assert annotate.agreement(project).fleiss_kappa.value == stated
    assert annotate.agreement_on(project, "words").fleiss_kappa.value is None
    assert workflow.status(project)

    collect.import_posts(project, made.root.with_name("posts.csv"))
    assert corpus.import_corpus(project, package).missing == 0
    assert annotate.agreement(project).fleiss_kappa.value == stated
    assert annotate.agreement_on(project, "words") == annotate.agreement_on(made, "words")
    assert query(project, "SELECT count(*) FROM posts WHERE text = '[withheld]'") == [(1,)]
    corpus.make_release(project, "1.0.0")
    ours, theirs = (
        {row["id"]: (row["split"], row["words"], row["words_votes"]) for row in records(at)}
        for at in (made, project)
    )
    assert ours == theirs

    workflow.forget(project, workflow.plan_forgetting(project, ["p8"]))
    assert corpus.import_corpus(project, package).votes == 177
    assert not query(project, "SELECT * FROM package_rows WHERE post = 'p8'")


def test_a_project_with_labels_of_its_own_needs_a_map(project, add, labelled, made, unpacked):
    add(labelled(6, "q"))
    with pytest.raises(InputError, match="--map biasa=LABEL"):
        corpus.import_corpus(project, unpacked)
    mapping = {"biasa": "non-hate", "kasar": "non-hate", "benci": "hate"}
    assert corpus.import_corpus(project, unpacked, mapping=mapping).labels.keys() == {
        *mapping.values()
    }
    assert open_project(project.root).settings.questions[0].when == {"label": ("hate",)}
    with pytest.raises(InputError, match=r"own release 1\.0\.0"):
        corpus.import_corpus(made, unpacked)


def test_erasing_names_the_package_and_its_patch_replaces_the_votes(owner, project, tmp_path):
    old = corpus.package_release(owner, "1.0.0", tmp_path / "old.zip").output
    kept = shutil.copytree(owner.releases / "1.0.0", tmp_path / "kept")
    erased = workflow.forget(owner, workflow.plan_forgetting(owner, ["p14"]))
    assert str(old) in erased.elsewhere["exports"]
    assert not [place for place in erased.elsewhere["exports"] if not place.endswith(".zip")]
    with pytest.raises(ProjectError, match=r"withdrawn.*1\.0\.1"):
        corpus.package_release(owner, "1.0.0", tmp_path / "new.zip")
    with pytest.raises(ProjectError, match="withdrawn"):
        corpus.import_corpus(project, owner.releases / "1.0.0")
    for version in (old, owner.releases / "1.0.1"):
        corpus.import_corpus(open_project(project.root), version)
    agreement = annotate.agreement(open_project(project.root))
    assert agreement.votes == 177
    assert agreement.fleiss_kappa.value == pytest.approx(kappa_on_card(owner, "1.0.1"))
    with pytest.raises(InputError, match="came here before"):
        corpus.import_corpus(open_project(project.root), old)
    corpus.make_release(owner.with_setting("dataset.title", "Nama Baharu"), "1.1.0")
    corpus.import_corpus(open_project(project.root), owner.releases / "1.1.0")
    assert annotate.agreement(open_project(project.root)).votes == 177

    shutil.rmtree(owner.releases)
    shutil.copytree(kept, owner.releases / "1.0.0")
    with pytest.raises(ProjectError, match=r"1 erased post \(p14\)"):
        corpus.package_release(owner, "1.0.0", tmp_path / "new.zip")
    (owner.releases / "1.0.0" / "votes" / "label.csv").write_bytes(b"item")
    with pytest.raises(ProjectError, match="not as it was made"):
        corpus.package_release(owner, "1.0.0", tmp_path / "new.zip")
    assert not [*tmp_path.glob("*new.zip")]


def repacked(package, path, changes, folder=""):
    with zipfile.ZipFile(package) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in ({folder + n: old.read(n) for n in old.namelist()} | changes).items():
            new.writestr(name, content)
    return path


def test_a_package_that_was_zipped_again_on_a_mac_is_whole(package, tmp_path):
    litter = {"__MACOSX/korpus/._README.md": "x", "korpus/.DS_Store": "x", "korpus/._data": "x"}
    again = repacked(package, tmp_path / "again.zip", litter, "korpus/")
    shutil.unpack_archive(again, tmp_path / "again")
    assert corpus.verify_package(again).ok and corpus.verify_package(tmp_path / "again").ok


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"votes/label.csv": "item"}, r"not as it was made \(votes/label.csv\)"),
        ({"manifest.json": "{}"}, r"not as it was made \(manifest.json\)"),
        ({"../beside.txt": "x"}, "not unpacked"),
        ({"data\\..\\..\\beside.txt": "x"}, "not unpacked"),
        ({"readme.MD": "x"}, "not unpacked"),
        ({"README.md/inner": "x"}, "not unpacked"),
        ({"large": "x" * 2_000_000}, "far more than a package"),
    ],
)
def test_a_changed_package_brings_nothing(
    package, project, tmp_path, query, monkeypatch, changes, cause
):
    monkeypatch.setattr("saring.corpus.releases.packages.MAX_BYTES", 1_000_000)
    with pytest.raises(InputError, match=cause):
        corpus.import_corpus(project, repacked(package, tmp_path / "changed.zip", changes))
    assert open_project(project.root) == project and not query(project, "SELECT * FROM posts")


def test_a_damaged_download_fails_to_verify(package, write, saring):
    whole = package.read_bytes()
    assert "only part" in saring("corpus", "verify", write("cut.zip", whole[:5000])).error
    ran = saring("corpus", "verify", write("flipped.zip", whole[:60] + b"\0" * 9 + whole[69:]))
    assert ran.status == 1 and "Changed: CITATION.cff" in ran.out


@pytest.mark.parametrize(("format_", "version"), [(1, "1.0.0"), (5, "1.0.1")])
def test_releases_of_earlier_formats_package_verify_and_import(format_, version, tmp_path):
    workflow.restore(Path(__file__).parents[2] / "formats" / f"{format_}.zip", tmp_path / "old")
    old = open_project(tmp_path / "old")
    package = corpus.package_release(old, version, tmp_path / "old.zip")
    with zipfile.ZipFile(package.output) as archive:
        assert yaml.safe_load(archive.read("CITATION.cff"))["authors"] == [{"name": "anonymous"}]
    for at, source in enumerate([package.output, old.releases / version]):
        checked = corpus.verify_package(source)
        assert checked.ok and checked.fleiss_kappa == pytest.approx(kappa_on_card(old, version))
        done = corpus.import_corpus(second := init_project(tmp_path / str(at)), source)
        assert done.added + done.missing + done.skipped == package.rows
        assert annotate.agreement(second).fleiss_kappa.value == pytest.approx(checked.card_kappa)


def test_a_release_as_given_comes_back_with_its_repeats(project, add, labelled, tmp_path):
    rows = labelled(40)
    add([*rows, rows[1], (*rows[2][:2], "hate"), ("q", f"@siti {rows[4][1]}", "non-hate")])
    made = corpus.make_release(project, "1.0.0", as_given=True)
    second = init_project(tmp_path / "second")
    assert corpus.import_corpus(second, made.folder).as_given
    corpus.make_release(second, "1.0.0", as_given=True)
    own = {"source": None}
    assert [row | own for row in records(second)] == [row | own for row in records(project)]
