import re

import pytest
from typer.main import get_command

from saring.cli import app
from saring.cli.app import HEADINGS

ROOT = get_command(app)
STAGES = ["collect", "annotate", "corpus", "train"]


def described(help_text):
    return re.findall(r"^  ([a-z][a-z -]*?)  +\S", help_text, re.MULTILINE)


def test_every_command_stands_under_one_heading():
    listed = [name.strip() for names in HEADINGS.values() for name in names.split(",")]
    staged = [f"{stage} {name}" for stage in STAGES for name in ROOT.commands[stage].commands]
    assert sorted(listed) == sorted([*ROOT.commands.keys() - STAGES, *staged])


def test_the_campaign_comes_first_and_in_the_order_of_use(saring):
    shown = saring("--help").out
    steps = ["init", "collect import", "annotate new", "annotate close", "corpus release"]
    assert [name for name in described(shown) if name in steps] == steps
    assert shown.index("train predict") < shown.index("collect search")
    assert len(described(shown)) <= 22


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_describes_each_of_its_commands_in_a_whole_sentence(saring, stage):
    shown = saring(stage, "--help").out
    assert sorted(described(shown)) == sorted(ROOT.commands[stage].commands)
    assert "..." not in shown.partition("\n")[2]


@pytest.mark.parametrize("name", ["count", "search", "stream"])
def test_what_costs_money_says_so_at_a_glance(saring, name):
    assert re.search(rf"^  {name} +Buy \w+ from X", saring("collect", "--help").out, re.MULTILINE)
