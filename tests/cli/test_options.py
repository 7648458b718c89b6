import pytest

from saring.cli.options import pairs
from saring.core import InputError


def test_a_pair_may_be_repeated_and_its_value_may_hold_pairs():
    given = ["a=x", " a = x", "outside.map=0=non-hate,1=hate"]
    assert pairs(given, "--set") == {"a": "x", "outside.map": "0=non-hate,1=hate"}


def test_two_values_for_one_key_are_refused():
    with pytest.raises(InputError, match="--set c=1 and --set c=2 contradict"):
        pairs(["c=1", "c =2"], "--set")


def test_a_contradictory_map_is_refused_by_the_command(project, write, saring):
    file = write("a.csv", "text,label\nsatu,1\n")
    maps = ["--map", "1=hate", "--map", "1=non-hate"]
    assert "contradict" in saring("-C", project.root, "corpus", "import", file, *maps).error


@pytest.mark.parametrize(
    ("command", "cure"),
    [
        ("annotate estimate --round one --round=two", "--round is given 2 times"),
        ("annotate new r --annotators ali --annotators mei", "with commas between the names"),
        ("-C here -C there status", "-C is given 2 times"),
    ],
)
def test_no_value_of_a_repeated_option_is_dropped(saring, command, cure):
    assert cure in saring(*command.split()).error
