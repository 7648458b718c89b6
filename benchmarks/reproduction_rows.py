"""The reproduction's rows, in the order in which they are worth running."""

from dataclasses import dataclass, field, replace
from typing import Any

from corpora import MINILM, SECTIONS, as_flags


@dataclass(frozen=True)
class Row:
    """A comparison of `recipes`, with their ensembles or, with `methods`, T-HSAB's posts."""

    section: str
    name: str
    recipes: list[str]
    runs: int
    paper: float | None = None
    note: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    methods: tuple[str, ...] = ()
    mapping: dict[str, str] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return f"{self.section}/{self.name}"

    def command(self) -> str:
        """What a user types after `saring train`."""
        words = [
            "augment" if self.methods else "compare",
            *self.recipes,
            f"--{'folds' if SECTIONS[self.section].folds else 'splits'} {self.runs}",
            *(f"--method {method}" for method in self.methods),
            *(f'--map "{old}={new}"' for old, new in self.mapping.items()),
        ]
        if len(self.recipes) > 1:
            words.append("--ensembles")
        if self.methods:
            words.append("--outside t-hsab.csv")
        return " ".join(words) + as_flags(self.settings)


# Table 2 of Maity et al. 2023.
CLASSICAL = {
    f"{encoder}-{method}": figure
    for encoder, figures in {
        "fasttext": (0.5347, 0.6128, 0.5723, 0.5988),
        "xlnet": (0.5654, 0.6468, 0.5714, 0.5678),
        "mbert": (0.5354, 0.6238, 0.5708, 0.5678),
    }.items()
    for method, figure in zip(
        ("naive-bayes", "svm", "decision-tree", "random-forest"), figures, strict=True
    )
}
XLCAPS = {"xlcaps": 0.8041, "xlnet-caps": 0.7748, "fasttext-bigru": 0.7467}
OTHERS = {
    "xlnet-bigru": 0.7553,
    "xlnet-cnn": 0.7489,
    "fasttext-caps": 0.7367,
    "fasttext-cnn": 0.7192,
    "xlnet-bigru-fasttext-bigru": 0.7885,
    "xlnet-caps-fasttext-caps": 0.7781,
    "xlnet-cnn-fasttext-cnn": 0.7716,
    "xlnet-bigru-fasttext-caps": 0.7965,
    "xlnet-bigru-fasttext-cnn": 0.7793,
    "xlnet-cnn-fasttext-bigru": 0.7821,
}


def of_maity(section: str, figures: dict[str, float], runs: int) -> list[Row]:
    rows = []
    for recipe, figure in figures.items():
        changes: dict[str, dict[str, Any]] = {}
        if "xl" in recipe:
            changes["MiniLM for XLNet"] = {"encoder": MINILM}
        if "fasttext" in recipe or recipe == "xlcaps":
            changes["own fastText"] = {}
        if recipe not in CLASSICAL:
            changes["10 epochs"] = {"epochs": 10}
        settings = {key: value for change in changes.values() for key, value in change.items()}
        paper = figure if section == "hatem-published" else None
        rows.append(Row(section, recipe, [recipe], runs, paper, ", ".join(changes), settings))
    return rows


def fine_tuned(section: str, recipe: str, paper: float, epochs: int = 3) -> Row:
    notes = [f"at most {epochs} epochs" if epochs > 1 else "at most 1 epoch"]
    if "caps" in recipe:
        notes.append("only lower-cased")
    if section == "davidson":
        notes.append("a validation split")
    return Row(section, recipe, [recipe], 1, paper, ", ".join(notes), {"epochs": epochs})


def at_a_lower_rate(row: Row) -> Row:
    settings = row.settings | {"learning_rate": 2e-5, "warm_up": 0.1}
    return replace(row, note=f"{row.note}, a lower rate", settings=settings)


def with_xlm_r(row: Row) -> Row:
    settings = row.settings | {"encoder": "FacebookAI/xlm-roberta-base"}
    return replace(row, note=f"XLM-RoBERTa for XLNet, {row.note}", settings=settings)


HATEM = ("hatem-published", "hatem-strict")
EITHER = dict.fromkeys(("abusive", "hate"), "abusive|hate")
NO_NORMAL = {"normal": ""}
ROWS = [
    *(Row(section, recipe, [recipe], 10) for recipe in ("ngram", "text-cnn") for section in HATEM),
    *(row for section in HATEM for row in of_maity(section, CLASSICAL, 10)),
    *(row for section in HATEM for row in of_maity(section, XLCAPS, 3)),
    fine_tuned("hatem-published", "roberta-cnn-caps", 0.7767),
    Row("davidson", "text-cnn", ["text-cnn"], 1, 0.70, "a validation split"),
    fine_tuned("davidson", "roberta", 0.29, epochs=1),
    Row(
        "l-hsab",
        "ensembles",
        ["ngram", "text-cnn", "fasttext-svm"],
        10,
        note="own fastText for the SVM",
    ),
    Row("l-hsab", "baselines", ["ngram"], 10, methods=("add", "duplicate", "shuffle")),
    Row("l-hsab", "borrow-hate", ["ngram"], 10, methods=("borrow",), mapping=EITHER | NO_NORMAL),
    Row(
        "l-hsab",
        "borrow",
        ["ngram"],
        10,
        note="normal posts too",
        methods=("borrow",),
        mapping=EITHER,
    ),
    *of_maity("hatem-published", OTHERS, 1),
    fine_tuned("hatem-published", "bert-cnn-caps", 0.7712, epochs=2),
    at_a_lower_rate(fine_tuned("hatem-published", "xlm-roberta", 0.6737)),
    with_xlm_r(fine_tuned("hatem-published", "xlnet-cnn-caps", 0.7664, epochs=1)),
    with_xlm_r(Row("hatem-published", "xlcaps-30", ["xlcaps"], 1, 0.8041, "own fastText")),
]
