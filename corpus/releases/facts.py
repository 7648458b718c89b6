"""What the project's record says about how its corpus was made. The card is written from this."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from ...annotate import guideline_texts, snapshot, summary
from ...collect import Funnel
from ...core import Project
from ...core.intervals import METHOD
from ...core.questions import LABEL_QUESTION, Question
from ...core.store import Database
from ...core.text import mask
from .. import store
from ..labelled_posts import BY_MODEL
from ..selection import Row


def facts_of(
    project: Project, db: Database, rows: Sequence[Row], funnels: Mapping[str | None, Funnel]
) -> dict[str, Any]:
    settings = project.settings
    sources = dict.fromkeys(row["source"] for row in rows)
    credits = store.credits(db)
    used = {row["round"] for row in rows}
    guidelines = guideline_texts(db, used)
    stated = [credits.get(source, {}).get("language") for source in sources]
    languages = {code for one in stated for code in ([one] if one else settings.dataset.languages)}
    filtered = any(used) and any(one.collected > one.new for one in funnels.values())
    return {
        "title": settings.dataset.title,
        "licence": settings.dataset.licence,
        "citation": settings.dataset.citation,
        "languages": sorted(languages),
        "labels": list(settings.labels),
        "questions": [one.values() for one in settings.questions],
        "keywords": list(settings.keywords),
        "credits": {source: credits[source] for source in sources if source in credits},
        "funnel": _funnel(funnels.values()) if filtered else None,
        "funnels": {name or "": _funnel([one]) for name, one in funnels.items() if filtered},
        "guidelines": list(guidelines),
        "guideline_texts": {str(version): mask(text) for version, text in guidelines.items()},
        "split": asdict(settings.split),
        "record": store.label_record(db),
        "snapshot": snapshot(db),
        **annotation_facts(db, settings.labels, settings.questions, rows),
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
    decided = {row["id"] for row in rows if row["decided_by"] not in ("imported", BY_MODEL)}
    return summary(db, asked, decided) | {"interval_method": METHOD}
