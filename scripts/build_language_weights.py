"""Rebuild collect/filters/language/weights/words.tsv.gz from unlabelled tweets.

    python scripts/build_language_weights.py "$SARING_DATA/raw/mixed-tweets.csv"

This is self-training. wordfreq's lists sort the tweets by language, the words of those that are
beyond doubt are counted, and the counts join the lists for the next round. Only counts from the
tweets are written, and only of words that two or more different tweets use.
"""

import argparse
import gzip
from pathlib import Path

import numpy as np

from saring.collect.filters.language.naive_bayes import (
    COUNTED,
    TWEET_COUNTS,
    WordFrequencies,
    language_chances,
    plain_forms,
)
from saring.core.tables import TEXT, read_table
from saring.core.text.vocabulary import Words
from saring.core.text.words import bare, words_of

ROUNDS = 4
BEYOND_DOUBT = 0.99
FEWEST_TWEETS = 2


def count_words(texts: list[str]) -> tuple[list[str], np.ndarray]:
    """Words, and for each counted language the number of its tweets that hold each."""
    forms = (plain_forms(words_of(bare(text))) for text in texts)
    distinct = dict.fromkeys(tuple(sorted(set(filter(str.isalpha, post)))) for post in forms)
    tweets = Words.of(map(list, distinct))
    words, counts = [], np.zeros((len(COUNTED), 0))
    for _ in range(ROUNDS):
        sure = language_chances(tweets, WordFrequencies(words, counts), for_malay=0) > BEYOND_DOUBT
        by_word = np.repeat(sure[: len(COUNTED)], tweets.lengths, axis=1)
        counts = np.array([np.bincount(tweets.ids, row, len(tweets.vocabulary)) for row in by_word])
        common = np.flatnonzero(counts.sum(axis=0) >= FEWEST_TWEETS)
        words, counts = [tweets.vocabulary[place] for place in common], counts[:, common]
    return words, counts.astype(int)


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuild the Malay filter's word counts.")
    parser.add_argument("tweets", type=Path)
    parser.add_argument("--output", type=Path, default=TWEET_COUNTS)
    arguments = parser.parse_args()
    table = read_table(arguments.tweets)
    column = table.column(TEXT)
    words, counts = count_words([row.cells[column] for row in table.all_rows()])
    rows = [("word", *COUNTED), *sorted(zip(words, *counts.tolist(), strict=True))]
    text = "".join("\t".join(map(str, row)) + "\n" for row in rows)
    arguments.output.write_bytes(gzip.compress(text.encode("utf-8"), mtime=0))


if __name__ == "__main__":
    main()
