import time
from itertools import product

import pytest

from saring import annotate
from saring.annotate import store
from saring.annotate.background import add_background, safe_totals
from saring.core import InputError


def test_no_total_or_complement_is_under_three():
    released = 0
    for sizes in product(range(7), repeat=4):
        totals = safe_totals("".join(map(str.__mul__, "abcd", sizes)))
        assert all(3 <= count <= sum(sizes) - 3 for count in totals.values())
        assert all(count == sizes["abcd".index(option)] for option, count in totals.items())
        assert not totals or sum(sizes) - sum(totals.values()) not in (1, 2)
        released += bool(totals)
    assert released > 2000 and safe_totals("aaaaabbbbc") == {"a": 5}


@pytest.fixture
def totals(project):
    """totals(states) has people give these answers, and releases the totals of all of them."""

    def release(states, without=None):
        with project.write() as db:
            for number, state in enumerate(states.split()):
                name = store.enrol(db, f"person{number}")
                add_background(db, name, {"state": state}, time.time())
            people = [alias for name, alias in store.pseudonyms(db).items() if name != without]
            released = annotate.background_totals(project, db, people)
        return [(part.counts, part.others) for part in released]

    return release


@pytest.mark.parametrize("team", ["Kedah Kedah Kedah", "Kedah Kedah Perak", "Kedah " * 9])
def test_a_team_of_three_or_of_one_mind_has_no_totals(totals, team):
    assert totals(team) == []


def test_no_two_releases_differ_by_one_persons_answer(project, totals):
    six, first = "Kedah Perak " * 3, {"Kedah": 3, "Perak": 3}
    assert totals("Kedah Perak Kedah") == []
    assert totals(six) == [(first, 0)]
    assert totals(six.replace("Kedah", "Perak", 1)) == [(first, 0)]
    assert totals(f"{six} Kedah") == [(first, 1)]
    assert totals(six, without="person0") == []
    assert totals(six + "Kedah " * 3 + "Sabah Johor Perak") == [({"Kedah": 6, "Perak": 3}, 3)]
    annotate.withdraw_background(project, "person0")
    assert totals("") == [({"Kedah": 3}, 9)]


def test_a_total_does_not_appear_with_the_person_who_makes_it_safe(totals):
    assert totals("Kedah " * 4 + "Perak " * 2) == totals("Kedah " * 4 + "Perak " * 3) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[questions]\n", "not valid TOML"),
        ('[[questions]]\nname = "a"\noptions = ["x", "X"]', "two or more options"),
        ('[[questions]]\nname = "a"\noption = ["x", "y"]', "did you mean 'options'"),
    ],
)
def test_faulty_questions_replace_nothing(project, text, message):
    with pytest.raises(InputError, match=message):
        annotate.save_background(project, text)
    assert "age_band" in annotate.background_text(project)
