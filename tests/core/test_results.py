from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from saring.core import InputError, Tabular, TabularList
from saring.core.intervals import Estimate


@dataclass(frozen=True)
class Row(Tabular):
    text: str
    share: Estimate


@dataclass(frozen=True)
class Outcome(Tabular):
    file: Path
    total: int
    counts: dict[str, int]
    ids: list[str]
    rows: list[Row]
    by_label: dict[str, Estimate]


class Listing(Outcome):
    main_table = "rows"


ROWS = [Row("<script>RM5</script>", Estimate(0.5, 0.25, 0.75)), Row("dua", Estimate())]
IDS = [f"0{number}" for number in range(100)]
FIELDS = (Path("a.csv"), np.int64(3), {"hate": 1}, IDS, ROWS, {"hate": Estimate(0.1, 0, 0.2)})


def test_a_result_is_one_row_with_the_keys_of_its_json():
    (row,) = Outcome(*FIELDS).to_frame().to_dict("records")
    assert (row["file"], row["total"], row["counts.hate"]) == ("a.csv", 3, 1)
    assert row["by_label.hate.high"] == 0.2


def test_any_field_is_a_table():
    result = Outcome(*FIELDS)
    assert result.to_frame("rows")["share.low"][0] == 0.25
    assert result.to_frame("by_label").loc["hate", "value"] == 0.1
    assert result.to_frame("counts").loc["hate", "counts"] == 1
    assert result.to_frame("ids")["ids"].tolist() == IDS
    with pytest.raises(InputError, match="did you mean 'rows'"):
        result.to_frame("row")


def test_a_main_table_is_the_default_and_equals_that_of_a_list():
    assert Listing(*FIELDS).to_frame().equals(TabularList(ROWS).to_frame())
    assert TabularList().to_frame().empty


@pytest.mark.parametrize("result", [Outcome(*FIELDS), TabularList(ROWS), ROWS[0]])
def test_in_a_notebook_a_post_stays_text(result):
    shown = result._repr_html_()
    assert "<table" in shown and "&lt;script&gt;RM5" in shown and "<script" not in shown


def test_a_long_list_is_cut_short_in_a_notebook():
    assert "04 and 95 more" in Outcome(*FIELDS)._repr_html_()
