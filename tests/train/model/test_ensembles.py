import shutil

import pytest

from saring import corpus, train
from saring.core import InputError


def test_an_ensemble_is_a_model_like_any_other(noisy, tmp_path):
    for name, strength in (("weak", 0.05), ("strong", 20)):
        train.fit(noisy, "ngram", release="1.0.0", name=name, settings={"c": strength})
    texts = ["dia tu bodoh", "sedap gila"]
    weak, strong = (
        train.load_model(noisy, name).probabilities(texts) for name in ("weak", "strong")
    )
    info = train.ensemble(noisy, ["weak", "strong"], weights=[3, 1])
    assert info.test.macro_f1 > 0.7
    moved = shutil.move(info.folder, tmp_path / "moved")
    shutil.rmtree(noisy.root)
    assert train.load_model(None, moved).probabilities(texts) == pytest.approx(
        (3 * weak + strong) / 4
    )


def test_members_must_share_their_test_posts(noisy):
    corpus.make_release(noisy, "2.0.0", resplit=True)
    for version in ("1.0.0", "2.0.0"):
        train.fit(noisy, "ngram", release=version, name=version)
    with pytest.raises(InputError, match="one and the same release"):
        train.ensemble(noisy, ["1.0.0", "2.0.0"])
