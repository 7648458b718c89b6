"""Making a release. It is built aside and renamed into place, and never changed after that."""

import logging
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ...annotate import (
    StandIn,
    agreement_by_round,
    background_totals,
    campaign_figures,
    consent_counts,
    guideline_texts,
    set_aside,
    snapshot,
    stand_in,
    summary,
)
from ...collect import Funnel, funnel_by_platform, list_imports
from ...core import InputError, Project, Tabular
from ...core.files import UNFINISHED, aside, remove
from ...core.intervals import METHOD
from ...core.posts.ids import post_of_row
from ...core.questions import LABEL_QUESTION, Question
from ...core.store import Database, now
from ...core.text import mask
from .. import store
from ..audit import Audit, audit_rows
from ..labelled_posts import BY_MODEL
from ..selection import Row, select_rows
from ..splits import SPLITS
from ..statement import data_statement
from ..threads import leakage_among, threads_of
from .card import check_licence, write_card
from .release import (
    data_digest,
    manifests,
    next_version,
    version_numbers,
    versions,
    write_manifest,
    write_splits,
)
from .votes import votes_on_record, write_votes
from .withholding import Withholding

log = logging.getLogger("saring")


@dataclass(frozen=True)
class Released(Tabular):
    """A new release. `left_out` counts by reason, and `conflicts` the texts with several labels.

    `leakage` says so if test posts share videos or threads with the other splits.
    """

    version: str
    folder: Path
    digest: str
    rows: dict[str, int]
    left_out: dict[str, int]
    conflicts: int
    findings: dict[str, int]
    model_labelled: int
    leakage: str | None


def make_release(
    project: Project,
    version: str,
    *,
    as_given: bool = False,
    resplit: bool = False,
    metadata: Sequence[str] = (),
    model_labels: str | None = None,
    epsilon: float | None = None,
) -> Released:
    """Release every labelled post as a Hugging Face dataset in releases/VERSION.

    `as_given` keeps every imported row, unmasked and unmerged. `resplit` forgets earlier splits.
    `metadata` names the posts' details and columns to release, which may identify people.
    `model_labels` names a model whose labels for posts that no person was given join the train
    split. The card then has its alternative annotator test, at `epsilon`.
    """
    if model_labels and as_given:
        raise InputError("A release as given has no rows added: leave out --model-labels.")
    if epsilon is not None and not model_labels:
        raise InputError("--epsilon is for the test of a model: name one with --model-labels.")
    if len(version_numbers(version)) > 3:
        raise InputError(f"A fourth number marks a takedown's patch: use three, not {version}.")
    check_licence(project.settings.dataset.licence)
    with project.alone():
        if version in versions(project):
            raise InputError(
                f"Release {version} exists, and a release is never overwritten: "
                f"use a new version, such as {next_version(project)}."
            )
        earlier, funnels = manifests(project), funnel_by_platform(project)
        answers, collected_on = data_statement(project).answers, _collected_on(project)
        with project.write() as db:
            era = _era(db, earlier, resplit)
            model = stand_in(project, db, model_labels, epsilon) if model_labels else None
            selection = select_rows(
                project,
                db,
                era,
                as_given=as_given,
                metadata=metadata,
                by_model=model and model.labels,
            )
            facts = facts_of(project, db, selection.rows, funnels)
            if model:
                facts |= _on_model(model, facts, selection.rows)
        other_eras = [manifest["version"] for manifest in earlier if manifest["era"] != era]
        sources = dict.fromkeys(row["source"] for row in selection.rows)
        facts |= {
            "statement": answers,
            "collected_on": {name: collected_on[name] for name in sources if name in collected_on},
            "as_given": as_given,
            "era": era,
            "resplit_since": other_eras[-1] if other_eras else None,
            "replaces": None,
            "left_out": selection.left_out,
            "conflicts": selection.conflicts,
        }
        released = write_release(project, version, selection.rows, facts)
        with project.write() as db:
            store.add_era(db, era)
        return released


def _collected_on(project: Project) -> dict[str, list[str]]:
    """By source, the first and the last day on which it brought posts."""
    days: dict[str, list[str]] = {}
    for source in list_imports(project):
        if source.posts:
            days.setdefault(source.source, []).append(source.at[:10])
    return {name: [min(known), max(known)] for name, known in days.items()}


def _on_model(model: StandIn, facts: dict[str, Any], rows: Sequence[Row]) -> dict[str, Any]:
    name, passed = model.facts["name"], model.facts["test"]["passed"]
    if not any(row["decided_by"] == BY_MODEL for row in rows):
        raise InputError(
            f"Each post that {name} labelled is a copy of one that people labelled, or is tied to "
            "a validation or test post: have it label others, or leave out --model-labels."
        )
    if not passed:
        verdict = "has too little data for" if passed is None else "does not pass"
        log.warning("%s %s the alternative annotator test, and the card says so.", name, verdict)
    texts = {str(version): mask(text) for version, text in model.guidelines.items()}
    return {"model": model.facts, "guideline_texts": facts["guideline_texts"] | texts}


def _era(db: Database, earlier: Sequence[dict[str, Any]], resplit: bool) -> int:
    """The era to place posts in. A re-split that never became a release is thrown away."""
    current = max([store.last_era(db), *(manifest["era"] for manifest in earlier)])
    store.drop_splits_after(db, current)
    return current + 1 if resplit or not current else current


def write_release(
    project: Project,
    version: str,
    rows: Sequence[Row],
    facts: dict[str, Any],
    erased: Collection[str] = (),
) -> Released:
    """`erased` are posts whose votes must stay out, though the project still has them."""
    for leftover in project.releases.glob(f"{UNFINISHED}*"):
        remove(leftover)
    threads = threads_of(project, [row["id"] for row in rows])
    audit = audit_rows(rows, facts, project.settings.filters.malay_threshold, threads)
    counts = {split: sum(row["split"] == split for row in rows) for split in SPLITS}
    with_thread = Counter(row["split"] for row in rows if row["id"] in threads)
    folder = project.releases / version
    votes = votes_on_record(project, facts, rows, erased) if facts.get("snapshot") else {}
    with project.read() as db:
        known = store.rows_of(db, {post_of_row(row["id"]) for row in rows})
        posts = {post["id"]: post for post in known}
    rule, platforms = Withholding(project), {name: posts[name]["platform"] for name in posts}
    shareable = {
        row["id"]
        for row in rows
        if not rule.withholds(row["from_x"], platforms.get(post_of_row(row["id"])))
    }
    with aside(folder) as draft:
        write_splits(draft, rows, facts)
        write_votes(draft, votes)
        digest = data_digest(draft)
        manifest = facts | {
            "version": version,
            "created_at": now(),
            "digest": digest,
            "rows": counts,
            "with_thread": {split: with_thread[split] for split in SPLITS},
            "leakage": leakage_among(rows, threads),
            "speakers": _speakers(posts.values()),
            "audit": _without_posts(audit),
        }
        write_card(draft, manifest, rows, shareable)
        write_manifest(draft, manifest)
    findings = Counter[str]()
    for finding in audit.findings:
        findings[finding.kind] += finding.rows
    left_out = dict(Counter(facts["left_out"].values()))
    conflicts = len(facts["conflicts"])
    by_model = sum(row["decided_by"] == BY_MODEL for row in rows)
    leakage = manifest["leakage"]
    return Released(
        version, folder, digest, counts, left_out, conflicts, {**findings}, by_model, leakage
    )


def _speakers(posts: Iterable[sqlite3.Row]) -> dict[str, int] | None:
    """The `posts` whose author is known, their `accounts`, and the `most` posts by one."""
    authors = ((post["platform"], post["author"] or post["author_id"]) for post in posts)
    counts = Counter((platform, author.casefold()) for platform, author in authors if author)
    if not counts:
        return None
    return {"posts": counts.total(), "accounts": len(counts), "most": max(counts.values())}


def _without_posts(audit: Audit) -> dict[str, Any]:
    findings = [
        {"kind": finding.kind, "rows": finding.rows, "message": finding.message}
        for finding in audit.findings
    ]
    return asdict(audit) | {"findings": findings}


def facts_of(
    project: Project, db: Database, rows: Sequence[Row], funnels: Mapping[str | None, Funnel]
) -> dict[str, Any]:
    """Gather what the project's record says about how the corpus was made, for its card.

    `db` must be open for writing, since the totals of background are recorded.
    """
    settings = project.settings
    sources = dict.fromkeys(row["source"] for row in rows)
    credits = store.credits(db)
    used = {row["round"] for row in rows}
    guidelines = guideline_texts(db, used)
    stated = [credits.get(source, {}).get("language") for source in sources]
    languages = {*filter(None, stated), *(() if all(stated) else settings.dataset.languages)}
    filtered = any(used) and any(part.collected > part.new for part in funnels.values())
    annotated_here = _annotated(rows) - store.package_rows(db).keys()
    annotation = annotation_facts(db, settings.labels, settings.questions, rows)
    pilots = {part["name"] for part in annotation["round_agreement"] if part["kind"] == "pilot"}
    texts = guideline_texts(db, used | pilots)
    team = {part: annotation["campaign"][part] for part in ("annotators", "others")}
    return {
        "title": settings.dataset.title,
        "licence": settings.dataset.licence,
        "citation": settings.dataset.citation,
        "languages": sorted(languages),
        "labels": list(settings.labels),
        "questions": [question.values() for question in settings.questions],
        "keywords": list(settings.keywords),
        "credits": {source: credits[source] for source in sources if source in credits},
        "funnel": _funnel(funnels.values()) if filtered else None,
        "funnels": {name or "": _funnel([part]) for name, part in funnels.items() if filtered},
        "guidelines": list(guidelines),
        "guideline_texts": {str(version): mask(text) for version, text in texts.items()},
        "split": asdict(settings.split),
        "record": store.label_record(db),
        "snapshot": snapshot(db),
        "set_aside": set_aside(db, settings.all_questions[LABEL_QUESTION], annotated_here),
        "filters": asdict(settings.filters) if filtered else None,
        "consent": {part: _consent(db, people) for part, people in team.items()},
        "background": [*map(asdict, background_totals(project, db, team["annotators"]))],
        **annotation,
    }


def _consent(db: Database, people: Iterable[str]) -> dict[str, Any]:
    counts = asdict(consent_counts(db, people))
    by_version = counts.pop("by_version")
    return counts | {
        "versions": sorted(filter(None, by_version)),
        "unversioned": None in by_version,
    }


def _funnel(parts: Iterable[Funnel]) -> dict[str, Any]:
    totals, dropped = Counter[str](), Counter[str]()
    for part in parts:
        totals.update(collected=part.collected, kept=part.kept)
        dropped.update(part.dropped)
    return {**totals, "dropped": {**dropped}}


def annotation_facts(
    db: Database, labels: Sequence[str], questions: Iterable[Question], rows: Sequence[Row]
) -> dict[str, Any]:
    asked = [Question(LABEL_QUESTION, options=tuple(labels)), *questions]
    return summary(db, asked, _annotated(rows)) | {
        "round_agreement": agreement_by_round(db, asked[0]),
        "campaign": campaign_figures(db, asked[0]),
        "interval_method": METHOD,
    }


def _annotated(rows: Sequence[Row]) -> set[str]:
    return {row["id"] for row in rows if row["decided_by"] not in ("imported", BY_MODEL)}
