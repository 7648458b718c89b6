from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from saring.collect import import_posts
from saring.core import InputError
from saring.core.posts.dates import iso_date

MALAY = "Januari Februari Mac April Mei Jun Julai Ogos September Oktober November Disember"


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("1748132065", "2025-05-25T00:14:25+00:00"),
        ("1748132065123", "2025-05-25T00:14:25+00:00"),
        ("13-Okt-25", "2025-10-13T00:00:00"),
        ("Isnin, 13 OKTOBER 2025, 2.05 petang", "2025-10-13T14:05:00"),
        ("13hb Dis 2025 jam 12:30 malam", "2025-12-13T00:30:00"),
        ("13 Nov 2025 9:15 malam", "2025-11-13T21:15:00"),
        ("13/10/2025 2:05:09 PM", "2025-10-13T14:05:09"),
        ("13.10.2025, 2:05 PTG", "2025-10-13T14:05:00"),
        ("13 Oktober 2025 1:30 malam", "2025-10-13T01:30:00"),
        ("13 Oktober 2025 11:30 tengah hari", "2025-10-13T11:30:00"),
        ("13 Oktober 2025 11:30 malam", "2025-10-13T23:30:00"),
        ("25-10-13", None),
        ("13/10/2025 9:05 p.m.", "2025-10-13T21:05:00"),
        ("2025-10-13 9:05:00", "2025-10-13T09:05:00"),
        ("2025/10/13 8:15 PM", "2025-10-13T20:15:00"),
        ("Mar 5, 2025 at 10:30\u202fPM", "2025-03-05T22:30:00"),
        ("13/10/2025 08:15 GMT+8", "2025-10-13T00:15:00+00:00"),
        ("Mon Oct 13 2025 08:15:00 GMT+0800 (Malaysia Time)", "2025-10-13T00:15:00+00:00"),
        ("2025-13-01 9:05", None),
        ("10/13/25", "2025-10-13T00:00:00"),
        ("2026/3/1", "2026-03-01T00:00:00"),
        ("5/5/2026", "2026-05-05T00:00:00"),
        ("01/03/2026", None),
        ("31/02/2026", None),
        ("13/13/2026", None),
        ("2 hari lalu", None),
        ("45943", "2025-10-13T00:00:00"),
        ("45943.375", "2025-10-13T09:00:00"),
        ("12345", None),
    ],
)
def test_spellings(written, read):
    assert iso_date(written) == read


@given(st.dates(date(2005, 1, 1), date(2060, 1, 1)), st.sampled_from("/-."))
def test_any_day_is_read_in_every_order(day, mark):
    spellings = [
        iso_date(f"{day.day}{mark}{day.month}{mark}{day.year}", day_first=True),
        iso_date(f"{day:%m}{mark}{day:%d}{mark}{day:%y}", day_first=False),
        iso_date(f"{day.day} {MALAY.split()[day.month - 1]} {day.year}"),
    ]
    assert spellings == [f"{day}T00:00:00"] * 3


@given(st.text("0123456789/-.: ,MacPM", max_size=24))
def test_nothing_makes_it_fail(written):
    assert (read := iso_date(written)) is None or date.fromisoformat(read[:10])


@pytest.fixture
def dates(project, write_csv):
    def read(*written, **options):
        rows = [(f"teks {number}", date) for number, date in enumerate(written)]
        import_posts(project, write_csv("a.csv", ["text", "date"], rows), **options)
        with project.read() as db:
            return [stamp and stamp[:10] for (stamp,) in db.execute("SELECT created_at FROM posts")]

    return read


@pytest.mark.parametrize(("proof", "read"), [("13/10/2025", "03-01"), ("10/13/2025", "01-03")])
def test_a_later_row_proves_the_order(dates, proof, read):
    assert dates("01/03/2026", proof) == [f"2026-{read}", "2025-10-13"]


def test_without_proof_the_option_is_named_and_fills_them_in(dates, caplog):
    assert dates("01/03/2026") == [None]
    assert "--day-first" in caplog.text
    assert dates("01/03/2026", day_first=True) == ["2026-03-01"]


def test_a_column_in_both_orders_proves_neither(dates):
    with pytest.raises(InputError, match="10/13/2025, which cannot have its day first"):
        dates("01/03/2026", "10/13/2025", day_first=True)
    assert dates("01/03/2026", "13/10/2025", "10/13/2025") == [None, "2025-10-13", "2025-10-13"]


def test_the_option_is_named_also_after_a_date_that_it_would_not_cure(dates, caplog):
    assert dates("2 hari lalu", "01/03/2026") == [None, None]
    assert "--day-first" in caplog.text


def test_a_corrected_order_says_why_it_changes_nothing(dates, caplog):
    for day_first in (False, False, True):
        assert "undo" not in caplog.text
        assert dates("01/03/2026", "05/05/2026", day_first=day_first)[0] == "2026-01-03"
    assert "1 posts are here already with day and month the other way round" in caplog.text
