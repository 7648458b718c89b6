import pytest

from saring.train import load_recipe
from saring.train.data.job import Job
from saring.train.data.splits import Example


def test_weight_is_how_often_a_post_is_shown_and_one_pass_serves_two_tasks(tiny, tmp_path):
    from saring.train.neural.network import Network
    from saring.train.neural.objectives import MultiTask

    recipe = load_recipe("xlm-roberta", settings={"encoder": tiny("bert")})
    network = Network.create(Job(recipe, 2, (), (), (), tmp_path, tmp_path / "state"), 4)
    abuse = [Example("", f"kopi {n}", int(n % 4 == 0), weight=2.5) for n in range(400)]
    hate = [Example("", f"kopi {n}", n % 2, weight=0.25) for n in range(400)]
    objective = MultiTask(network, {"abuse": abuse, "hate": hate}, {}, seed=0)
    shown = (objective.targets.sum(2) > 0).sum(0).tolist()
    assert shown == [len(objective.train), pytest.approx(100, abs=25)]
    assert len(objective.train) == pytest.approx(1000, abs=30)
    for (harmless, harmful), total in zip(objective.targets.sum(0).tolist(), shown, strict=True):
        assert harmless == pytest.approx(harmful, rel=1e-4) == pytest.approx(total / 2, rel=1e-4)
