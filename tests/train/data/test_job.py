from dataclasses import replace

from saring import corpus, train
from saring.train.data.job import unlabelled_texts
from saring.train.data.splits import examples_in, label_question, splits_of


def test_near_copies_of_test_posts_are_no_unlabelled_text(noisy, write_csv):
    splits = splits_of(corpus.open_release(noisy, "1.0.0"))
    texts = [f"@ali {splits.test[0].text} lah https://t.co/x", "ini lain sekali"]
    recipe = train.load_recipe("xlcaps")
    recipe = replace(
        recipe, cleaning=(), unlabelled=(write_csv("u.csv", ["text"], zip(texts)).as_posix(),)
    )
    assert unlabelled_texts(recipe, splits) == texts[1:]


def test_a_ruling_leaves_no_soft_label():
    row = {"id": "1", "text": "", "label": 1, "votes": [{"label": 0}, {"label": 1}]}
    rows = [row | {"decided_by": "expert"}, row | {"decided_by": "dawid-skene"}]
    assert [post.votes for post in examples_in(rows, label_question("ab"))] == [(), (0, 1)]
