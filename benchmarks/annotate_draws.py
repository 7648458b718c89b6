"""What each way of drawing posts gains, replayed on HateM's labels. About five minutes.

Each repeat sets a fifth of the near-duplicate groups aside for testing, labels 500 random posts of
the rest, and then four rounds of 500 in each way, with the n-gram detector retrained after each.
"""

from random import Random

import numpy as np
from common import data_file, save
from scipy.stats import ttest_rel
from sklearn.metrics import f1_score

from saring.annotate.rounds.sampling import draw_posts
from saring.core.tables import read_table
from saring.core.text import KeywordMatcher
from saring.core.text.cleaning import clean
from saring.core.text.duplicates import near_duplicate_groups
from saring.core.text.ngrams import NgramSettings, fit_ngrams
from saring.guidelines import KEYWORDS

WAYS = ("random", "keyword", "uncertain", "likeliest")
ROUND, ROUNDS, REPEATS = 500, 4, 10

rows = [row.cells for row in read_table(data_file("labelled/hatem.csv")).rows]
texts = [clean(row["messages"]) for row in rows]
labels = np.array([int(row["hate"] == "yes") for row in rows])
groups = near_duplicate_groups(texts)
keywords = [*map(KeywordMatcher(KEYWORDS).find, texts)]


def hate_scores(labelled: list[int]) -> np.ndarray:
    seen = [texts[post] for post in labelled]
    model = fit_ngrams(seen, labels[labelled].tolist(), classes=2, settings=NgramSettings())
    return model.probabilities(texts)[:, 1]


def replay(seed: int) -> dict[str, tuple[list[float], float]]:
    """For each way: macro F1 at the start and after each round, and the share of hate drawn."""
    rng = Random(seed)
    distinct = sorted(set(groups))
    tested = set(rng.sample(distinct, len(distinct) // 5))
    test = [post for post in distinct if post in tested]
    pool = [post for post in distinct if post not in tested]
    start = rng.sample(pool, ROUND)
    first = hate_scores(start)
    figures_by_draw = {}
    for way in WAYS:
        labelled, history = list(start), [first]
        for _ in range(ROUNDS):
            left = {str(post): keywords[post] for post in sorted({*pool} - {*labelled})}
            scores = {str(n): {"non-hate": 1 - p, "hate": p} for n, p in enumerate(history[-1])}
            labelled += map(
                int, draw_posts(left, ROUND, way, rng, scores, "non-hate", keywords=left)
            )
            history.append(hate_scores(labelled))
        f1 = [f1_score(labels[test], scores[test] > 0.5, average="macro") for scores in history]
        figures_by_draw[way] = f1, labels[labelled[ROUND:]].mean()
    return figures_by_draw


def main() -> None:
    repeats = [replay(seed) for seed in range(REPEATS)]
    f1 = {way: np.array([repeat[way][0] for repeat in repeats]) for way in WAYS}
    figures = {}
    for way in WAYS:
        figures[way] = {
            "macro_f1": f1[way].mean(axis=0).round(4).tolist(),
            "gain_per_500": round((f1[way][:, -1] - f1[way][:, 0]).mean() / ROUNDS, 4),
            "hate_drawn": round(np.mean([repeat[way][1] for repeat in repeats]), 3),
        }
        if way != "random":
            low, high = ttest_rel(f1[way][:, -1], f1["random"][:, -1]).confidence_interval()
            figures[way]["over_random_at_the_end"] = [round(low, 4), round(high, 4)]
    save("annotate_draws", {"repeats": REPEATS, "ways": figures}, "scikit-learn")


if __name__ == "__main__":
    main()
