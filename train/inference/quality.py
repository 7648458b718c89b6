"""How good a model was on its test posts, and what those were, to go with its predictions."""

from dataclasses import dataclass

from ...core.intervals import Estimate
from ...corpus import known_corpora
from ..model.record import PREDICTIONS, ModelInfo

_LANGUAGES = {"ms": "Malay", "id": "Indonesian", "en": "English", "ar": "Arabic"}
_NOT_MALAY = "None of them is Malay: `saring train benchmark` scores it on Malay."


@dataclass(frozen=True)
class Quality:
    """A model's macro F1 on its test `posts`, which are from `source`. `summary` says it in a line.

    `languages` are codes, where they are known. `labelled_by` names a model that gave the test
    labels, and `leakage` says how the test posts resemble those that were learned from. A model
    that was trained elsewhere has no test posts here.
    """

    summary: str
    posts: int = 0
    source: str | None = None
    languages: tuple[str, ...] = ()
    macro_f1: Estimate | None = None
    labelled_by: str | None = None
    leakage: str | None = None


def quality_of(info: ModelInfo) -> Quality:
    if not info.test:
        public = "" if info.question else ", or on public ones with `saring train benchmark`"
        return Quality(
            f"{info.name} is untested here: score it on your own labelled posts with "
            f"`saring train evaluate`{public}."
        )
    source, languages = _test_posts(info)
    posts, labelled_by = info.test.posts, info.release.labelled_by
    macro_f1 = None if info.collapsed else info.test.intervals().macro_f1
    spoken = " and ".join(_LANGUAGES.get(code, code) for code in languages)
    where = f"{posts:,} test posts of {source}" + (f", in {spoken}" if spoken else "")
    sentences = [
        f"{info.name} has macro F1 {macro_f1} (95% interval) on {where}."
        if macro_f1
        else f"{info.name} failed to train, and has no score on its {where}.",
        info.release.task and languages and "ms" not in languages and _NOT_MALAY,
        labelled_by and "That shows how well it imitates, and not how often it is right.",
        info.leakage,
    ]
    summary = " ".join(sentence for sentence in sentences if sentence)
    return Quality(summary, posts, source, languages, macro_f1, labelled_by, info.leakage)


def _test_posts(info: ModelInfo) -> tuple[str, tuple[str, ...]]:
    """Give their source and languages. A general detector is tested on only some of its corpora."""
    if info.release.task and (info.folder / PREDICTIONS).is_file():
        # A public post's id is its corpus and its number.
        ids = (row["id"] for row in info.predictions() if row["split"] == "test")
        names, known = sorted({post.rpartition("-")[0] for post in ids}), known_corpora()
        languages = {known[name].language for name in names if name in known}
        return " and ".join(names), tuple(sorted(languages))
    return str(info.release), info.release.languages
