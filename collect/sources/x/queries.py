"""What to ask X for: the queries, the dates, and how many posts each keyword may have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone

from ....core import InputError, Project

SMALLEST_PAGE = 10
RECENT = timedelta(days=7, minutes=-1)
When = str | date | None


@dataclass(frozen=True)
class Route:
    """One of X's ways to get posts, with its limits."""

    name: str
    source: str
    query_characters: int
    largest_page: int
    seconds_apart: float = 0


RECENT_SEARCH = Route("recent", "X recent search", 512, 100)
ARCHIVE_SEARCH = Route("all", "X full-archive search", 1024, 500, seconds_apart=1)
STREAM = Route("stream", "X filtered stream", 1024, 1)
LOOKUP = Route("all", "X lookup", 0, 100)  # It too reaches the whole archive.


@dataclass(frozen=True)
class Order:
    """What one run asks X for.

    Its keywords stand in `groups` of one query each. `quota` is for each keyword, if any.
    """

    route: Route
    groups: list[list[str]]
    operators: str
    cap: int
    quota: int | None
    since: str | None
    until: str | None

    @property
    def search(self) -> dict[str, str | None]:
        return {"route": self.route.name, "since": self.since, "until": self.until}

    def query(self, keywords: Sequence[str]) -> str:
        return _query(keywords, self.operators)

    @property
    def queries(self) -> list[str]:
        return [self.query(group) for group in self.groups]

    @property
    def keywords(self) -> list[str]:
        return [keyword for group in self.groups for keyword in group]


def order_for(
    project: Project,
    route: Route,
    keywords: Sequence[str] | None,
    max_posts: int | None,
    per_keyword: int | None,
    together: bool,
    since: When = None,
    until: When = None,
) -> Order:
    listed = project.settings.keywords if keywords is None else keywords
    listed = [listed] if isinstance(listed, str) else listed
    spaced = (
        " ".join(word.replace('"', " ").replace("\\", " ").lower().split()) for word in listed
    )
    words = [word for word in dict.fromkeys(spaced) if word]
    if not words:
        raise InputError("There are no keywords: list some in saring.toml or with --keywords.")
    cap = project.settings.x.max_posts if max_posts is None else max_posts
    least = min(route.largest_page, SMALLEST_PAGE)
    if cap < least or (per_keyword is not None and per_keyword < least):
        raise InputError(f"--max-posts and --per-keyword must be {least} or more: raise them.")
    if together and per_keyword is not None:
        raise InputError("--together has no quota for each keyword: leave out --per-keyword.")
    quota = None if together else per_keyword or max(cap // len(words), least)
    operators = project.settings.x.operators.strip()
    groups: list[list[str]] = []
    for word in words:
        if len(_query([word], operators)) > route.query_characters:
            raise InputError(
                f"The query for {word[:40]!r} is over X's {route.query_characters:,} characters: "
                "shorten the keyword, or `operators` in saring.toml."
            )
        if (
            together
            and groups
            and len(_query([*groups[-1], word], operators)) <= route.query_characters
        ):
            groups[-1].append(word)
        else:
            groups.append([word])
    return Order(route, groups, operators, cap, quota, *_window(project, route, since, until))


def _window(project: Project, route: Route, since: When, until: When) -> tuple[str | None, ...]:
    """The two dates as X wants them. One without a zone is in the project's."""
    zone = timezone(timedelta(hours=project.settings.x.utc_offset))
    start, end = _moment(since, "--since", zone), _moment(until, "--until", zone)
    now = datetime.now(UTC)
    if any(moment and moment > now - timedelta(seconds=30) for moment in (start, end)):
        raise InputError("That date is not yet past: to search up to now, leave out --until.")
    if start and end and start >= end:
        raise InputError("--until must come after --since, and its own day is not included.")
    if route is ARCHIVE_SEARCH and not start:
        raise InputError("Without a start, X's archive gives 30 days only: add --since DATE.")
    if route is RECENT_SEARCH and any(moment and moment < now - RECENT for moment in (start, end)):
        raise InputError("Recent search reaches back seven days: for older posts add --archive.")
    return tuple(moment and moment.isoformat().replace("+00:00", "Z") for moment in (start, end))


def posted_at(post_id: str) -> datetime:
    """The time that X puts in an id's upper bits, as milliseconds since an epoch of its own."""
    return datetime.fromtimestamp(((int(post_id) >> 22) + 1_288_834_974_657) / 1000, UTC)


def _query(keywords: Sequence[str], operators: str) -> str:
    # In lower case or quotes a keyword cannot be an operator. Retweets would only be repeats.
    terms = (word if re.fullmatch(r"#?\w+", word) else f'"{word}"' for word in keywords)
    extra = f"({operators})" if " OR " in operators else operators
    return f"({' OR '.join(terms)}) -is:retweet {extra}".strip()


def _moment(given: When, flag: str, zone: timezone) -> datetime | None:
    if given is None:
        return None
    try:
        moment = datetime.fromisoformat(str(given).strip())
        return moment.replace(tzinfo=moment.tzinfo or zone, microsecond=0).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError(
            f"{flag} {given} is no date: write it as 2026-03-31 or 2026-03-31T20:00."
        ) from None
