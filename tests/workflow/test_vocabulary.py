import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency

from saring import collect, corpus, workflow
from saring.core import InputError
from saring.workflow.vocabulary import log_likelihood_ratio

TEXTS = [
    *(f"dasar penipu yg bodoh, bodoh {number}" for number in range(4)),
    *(f"penipu itu ialah orang islam {number}" for number in range(2)),
    *(f"nasi lemak yang sedap {number}" for number in range(5)),
    "bodo betul", "bodo pula", "bdoh", "b0d0h", "bodohlah", "bodohhh", "bdk budi bidah",
]  # fmt: skip


@pytest.fixture
def filled(project, write_csv):
    collect.import_posts(project, [write_csv("posts.csv", ["text"], zip(TEXTS))])
    return project


def figures(counts):
    return {count.word: (count.posts, count.new, count.together) for count in counts}


def test_posts_are_counted_once_and_function_words_left_out(filled):
    result = workflow.count_words(filled)
    words = figures(result.words)
    assert result.words[0].word == "penipu" and words["penipu"] == (6, 2, None)
    assert (words["bodoh"], words["islam"]) == ((4, 0, None), (2, 2, None))
    assert not words.keys() & {"yang", "yg", "itu", "ialah", "0", "bdoh"}
    assert figures(result.pairs)["nasi lemak"] == (5, 5, None)
    for count in (*result.words, *result.pairs):
        assert workflow.find_posts(filled, count.word).total == count.posts


def test_new_posts_follow_the_keywords(filled):
    changed = filled.with_setting("keywords", ["islam"])
    assert figures(workflow.count_words(changed).words)["penipu"] == (6, 4, None)


def test_a_word_has_its_company_and_its_spellings(filled):
    result = workflow.count_words(filled, near="BODOH")
    assert (result.posts, result.chosen) == (len(TEXTS), 4)
    assert [*figures(result.words).items()] == [("dasar", (4, 0, 4)), ("penipu", (6, 2, 4))]
    spellings = [count.word for count in result.spellings]
    assert spellings == ["bodo", "bdoh", "b0d0h", "bodohlah", "bodohhh"]
    assert workflow.count_words(filled, near="absent").words == []


def test_a_label_is_set_against_the_other_labelled_posts(filled, write_csv, saring):
    with pytest.raises(InputError, match="No post has a label"):
        workflow.count_words(filled, label="hate")
    rows = [(f"halau semua pendatang {number}", "hate") for number in range(3)]
    rows += [(f"bantu semua pendatang {number}", "non-hate") for number in range(3)]
    corpus.import_corpus(filled, write_csv("labels.csv", ["text", "label"], rows))
    answer = saring("-C", filled.root, "collect", "words", "--label", "hate", "--json").json
    assert (answer["posts"], [count["word"] for count in answer["words"]]) == (6, ["halau"])
    shown = saring("-C", filled.root, "collect", "words", "--label", "hate").out
    assert "together" in shown and "6 posts, of which 3 with the label hate" in shown


def test_dropped_posts_count_only_when_asked_for(filled):
    funnel = collect.filter_posts(filled)
    assert workflow.count_words(filled).posts == funnel.kept < len(TEXTS)
    assert workflow.count_words(filled, status="short").posts == funnel.dropped["short"] > 0


@given(st.integers(1, 500), st.integers(0, 500), st.integers(0, 500), st.integers(1, 500))
def test_the_ratio_is_scipys(a, b, c, d):
    peer = chi2_contingency([[a, b], [c, d]], correction=False, lambda_="log-likelihood")
    ours = log_likelihood_ratio(a, a + b, a + c, a + b + c + d)
    assert ours == pytest.approx(peer.statistic, abs=1e-8)
