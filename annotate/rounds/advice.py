"""What a lead can do about a round's figures. The thresholds are rules of thumb."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median

from ..figures import PersonProgress, Ratio
from ..stats import Agreement, Coefficients

_GOOD_KAPPA = 0.8
_GOOD_ON_GOLD = 0.8
# No advice rests on fewer posts than these: in the round, and behind any one point.
_FEWEST_POSTS, _FEWEST_CASES = 10, 5


def advice(
    agreement: Agreement,
    people: Sequence[PersonProgress],
    keywords: Mapping[str, tuple[Coefficients, Ratio]],
) -> list[str]:
    kappa, ac1 = agreement.fleiss_kappa, agreement.gwet_ac1
    points = [
        f"{person.name} is right on only {person.gold.count} of {person.gold.of} gold posts"
        f"{_left_out(person)}: go through them together."
        for person in people
        if person.gold.of >= _FEWEST_CASES and (person.gold.share.high or 0) < _GOOD_ON_GOLD
    ]
    if kappa.value is None:
        return [f"There is no kappa yet, because {kappa.reason}.", *points]
    if agreement.items < _FEWEST_POSTS:
        return [f"Label more posts: {agreement.items} are too few to advise on.", *points]
    if kappa.low is not None and kappa.high is not None and kappa.high - kappa.low > 0.3:
        points.append("The interval is wide: label more posts before you read much into kappa.")
    if kappa.value >= _GOOD_KAPPA:
        return [f"A kappa of {kappa.value:.2f} is high. Carry on with this guideline.", *points]
    if ac1.value is not None and ac1.value - kappa.value > 0.25:
        points.append(
            f"One label is rare, which holds kappa ({kappa.value:.2f}) far below AC1 "
            f"({ac1.value:.2f}). Report both, and draw more of the rare label by keyword or score."
        )
    return [
        *points,
        *_outliers(people),
        *_hard_keywords(agreement, keywords),
        *_weakest_label(agreement, people),
        "Discuss the disputed posts below as a team, write what you decide into guideline.md, and "
        "keep the next round small. Corrections do not change this round's kappa.",
    ]


def _left_out(person: PersonProgress) -> str:
    missing = person.gold.of - person.answered
    return f", and skipped or left {missing}" if missing > 0 else ""


def _outliers(people: Sequence[PersonProgress]) -> list[str]:
    compared = [person for person in people if person.outvoted.of]
    rates = {person.name: person.outvoted.count / person.outvoted.of for person in compared}
    points = []
    for person in (person for person in compared if person.outvoted.count >= _FEWEST_CASES):
        usual = median(rate for name, rate in rates.items() if name != person.name)
        if rates[person.name] > max(0.1, 2 * usual):
            rest = sum((other.labels for other in people if other is not person), Counter[str]())
            shares = {
                label: (votes / person.labels.total(), rest[label] / rest.total())
                for label, votes in person.labels.items()
            }
            label = max(shares, key=lambda label: shares[label][0] - shares[label][1])
            points.append(
                f"{person.name} is outvoted on {rates[person.name]:.0%} of posts "
                f"({person.outvoted.count} of {person.outvoted.of}), against {usual:.0%} for the "
                f"others, and chooses “{label}” for {shares[label][0]:.0%} against their "
                f"{shares[label][1]:.0%}. Ask why: the one who differs may be the one who is right."
            )
    return points


def _hard_keywords(
    agreement: Agreement, keywords: Mapping[str, tuple[Coefficients, Ratio]]
) -> list[str]:
    usual = 1 - agreement.unanimous / agreement.items
    return [
        f"Votes split on {split.count / split.of:.0%} of the {split.of} posts with “{keyword}”, "
        f"against {usual:.0%} of all posts: add examples of that word to the guideline."
        for keyword, (_, split) in keywords.items()
        if split.count >= _FEWEST_CASES and (split.share.low or 0) > 1.25 * usual
    ][:3]


def _weakest_label(agreement: Agreement, people: Sequence[PersonProgress]) -> list[str]:
    kappas = {
        label: figures.fleiss_kappa.value
        for label, figures in agreement.by_label.items()
        if figures.fleiss_kappa.value is not None
        and any(person.labels[label] >= _FEWEST_CASES for person in people)
    }
    if len(kappas) < 3:
        return []
    weakest = min(kappas, key=kappas.__getitem__)
    return [f"Agreement is lowest on “{weakest}”: sharpen its definition first."]
