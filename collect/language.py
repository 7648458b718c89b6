from collections.abc import Sequence

import numpy as np

from ..core.text.words import Words


def word_scores(words: Words):
    from wordfreq import get_frequency_dict

    p = np.array(
        [
            [get_frequency_dict(l, "small").get(w, 0) for w in words.vocabulary]
            for l in ("ms", "id", "en", "fil")
        ]
    ).reshape(4, -1)
    logs = np.log(0.8 * p + 0.2 * p[2] + 1e-7)
    post = np.repeat(np.arange(len(words)), words.lengths)
    total = np.array([np.bincount(post, row[words.ids], len(words)) for row in logs], float)
    odds = np.exp(total - total.max(0))
    return odds[0] / odds.sum(0)


def langdetect_scores(texts: Sequence[str]):
    raise NotImplementedError
