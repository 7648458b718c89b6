"""What the project's record says about how its corpus was made. The card is written from this."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ..annotate.measures import agreement_in, chosen_rounds
from ..collect import funnel
from ..core import Project
from ..core.store import Database
from .selection import Row


def label_record(db: Database) -> dict[str, int]:
    """How far each append-only table of labels has got."""
    tables = ("decisions", "imported_gold", "imported_labels")
    return {one: db.execute(f"SELECT max(id) FROM {one}").fetchone()[0] or 0 for one in tables}


def facts_of(project: Project, rows: Sequence[Row]) -> dict[str, Any]:
    settings = project.settings
    sources = dict.fromkeys(row["source"] for row in rows)
    counted = funnel(project)
    with project.read() as db:
        credits = {row["source"]: dict(row) for row in db.execute("SELECT * FROM credits")}
        measured = agreement_in(db, chosen_rounds(db, None), settings.labels)
        guidelines = db.execute(
            "SELECT DISTINCT name, votes.guideline FROM votes JOIN tasks ON tasks.number = task"
            " JOIN rounds ON rounds.number = round WHERE role = 'vote' AND votes.guideline NOT NULL"
        ).fetchall()
    used = {row["round"] for row in rows}
    stated = [credits.get(source, {}).get("language") for source in sources]
    languages = {code for one in stated for code in ([one] if one else settings.dataset.languages)}
    agreement = {
        name: asdict(getattr(measured, name))
        for name in ("fleiss_kappa", "krippendorff_alpha", "gwet_ac1")
    }
    return {
        "title": settings.dataset.title,
        "licence": settings.dataset.licence,
        "citation": settings.dataset.citation,
        "languages": sorted(languages),
        "labels": list(settings.labels),
        "keywords": list(settings.keywords),
        "credits": {source: credits[source] for source in sources if source in credits},
        "funnel": {"collected": counted.collected, "kept": counted.kept, "dropped": counted.dropped}
        if counted.collected > counted.new and any(used)
        else None,
        "guidelines": sorted({version for name, version in guidelines if name in used}),
        "agreement": {"items": measured.items, "annotators": len(measured.annotators), **agreement}
        if measured.items
        else None,
        "split": asdict(settings.split),
    }
