from saring.corpus import public_posts
from saring.train.data.public import general_splits
from saring.train.neural.settings import Stage, TaskCorpus


def test_a_corpus_of_abuse_teaches_hate_and_tests_nothing(public):
    corpora = TaskCorpus("dynahate", "hate"), TaskCorpus("hatem", "hate", name_groups=True)
    splits = general_splits(Stage(corpora, task="hate"))
    assert {post.id.split("-")[0] for post in (*splits.validation, *splits.test)} == {"dynahate"}

    published = {post.id: post for post in public_posts("hatem")}
    learned = [(post, published[post.id]) for post in splits.train if post.id in published]
    assert {source.split for _, source in learned} == {"train"}
    # No toy post names a group, so an abusive one is hate only where it was given a name.
    assert {(source.label, post.text != source.text, post.label) for post, source in learned} == {
        ("non-hate", True, 0),
        ("hate", False, 0),
        ("hate", True, 1),
    }
