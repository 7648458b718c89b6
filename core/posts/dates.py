"""Dates as tools and people write them.

dateutil is no help here: it guesses at 01/03/2026, and reads GMT+8 as eight hours behind.
"""

import logging
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from ..errors import InputError

log = logging.getLogger("saring")

_HALF_OF_DAY = re.compile(r"\d ?([aApP])[mM]\b")
_OFFSET = re.compile(r"[+-]\d\d:?\d\d")
_SHORT_OFFSET = re.compile(r" [+-]\d\d$")
_YEAR_FIRST = re.compile(r"^(\d{4})[/.-](\d\d?)[/.-](\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-](\d{4}|\d\d)(?!\d),?")
_MAYBE_YEAR_FIRST = re.compile(r"\d\d-\d\d-\d\d(?!\d)")
# In seconds, milliseconds or microseconds, from 2001 to 2096.
_UNIX_TIME = re.compile(r"([1-3]\d{9})(?:\d{3}){0,2}(?:\.\d+)?")
# Excel's days since its epoch, from 2004 to 2050.
_SERIAL_DATE = re.compile(r"(?:3[89]|4\d|5[0-4])\d{3}(?:[.,]\d+)?")
_EXCEL_EPOCH = datetime.fromisoformat("1899-12-30")
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
_MALAY = {
    "Jan": "januari", "Feb": "februari", "Mar": "mac", "May": "mei", "Jul": "julai",
    "Aug": "ogos ogo", "Sep": "sept", "Oct": "oktober okt", "Dec": "disember dis",
    "AM": "pagi pg", "PM": "petang ptg tengahari malam mlm",
    "": "isnin selasa rabu khamis jumaat sabtu ahad jam pukul pada hb at",
}  # fmt: skip
_IN_ENGLISH = {word: english for english, words in _MALAY.items() for word in words.split()}
_DOTTED_HALF = re.compile(r"(?i)(?<=[\d\s])([ap])\.\s?m\.?")
_NAMED_OFFSET = re.compile(r" ?(?:GMT|UTC) ?([+-])(\d\d?):?(\d\d)?(?: \(.*\))?$")
_DASHED = re.compile(r"^(\d\d?)[-/]([A-Za-z]+)[-/](?=\d)")
# Malam runs past midnight, and tengah hari begins before noon.
_BEFORE_NOON = re.compile(
    r"(?i)(?<![\d:])(?:((?:12|0?[1-5])(?::\d\d)+) ?(?:tengah )?(?:malam|mlm)"
    r"|(11(?::\d\d)+) ?tengahari)"
)
_DOTTED_CLOCK = re.compile(r"(?<= )(\d\d?)\.(\d\d)(?![\d.])")


def iso_date(written: object, day_first: bool | None = None) -> str | None:
    """A date in ISO 8601, in UTC if it names a zone. One like 01/02/2024 is not guessed at."""
    if not isinstance(written, str):
        return None
    if seconds := _UNIX_TIME.fullmatch(written):
        return datetime.fromtimestamp(int(seconds[1]), UTC).isoformat()
    if _SERIAL_DATE.fullmatch(written):
        since = timedelta(seconds=round(float(written.replace(",", ".")) * 86_400))
        return (_EXCEL_EPOCH + since).isoformat()
    written = _DOTTED_HALF.sub(lambda half: f"{half[1]}m", written).replace("\u202f", " ")
    written = _NAMED_OFFSET.sub(lambda zone: f" {zone[1]}{zone[2]:0>2}{zone[3] or '00'}", written)
    if numbers := _YEAR_LAST.match(written):
        day, month = int(numbers[1]), int(numbers[2])
        either_way = day != month and max(day, month) <= 12
        if day_first is None and (either_way or _MAYBE_YEAR_FIRST.match(written)):
            return None
        if day_first is False or (day_first is None and month > 12):
            day, month = month, day
        written = _with_month_name(day, month, numbers[3], written[numbers.end() :])
    if date := _parsed(written):
        return date
    if numbers := _YEAR_FIRST.match(written):  # with a clock that is not ISO's, such as 9:05 PM
        day, month = int(numbers[3]), int(numbers[2])
        written = _with_month_name(day, month, numbers[1], written[numbers.end() :])
    return _parsed(_in_english(written))


def _with_month_name(day: int, month: int, year: str, clock: str) -> str:
    return f"{day} {_MONTHS.split()[month - 1]} {year}{clock}" if 1 <= month <= 12 else ""


def _parsed(written: str) -> str | None:
    # A function substitutes several times faster than a template, on Python 3.11.
    written = _SHORT_OFFSET.sub(lambda offset: f"{offset[0]}00", written.replace(" MYT", " +08"))
    text = _YEAR_FIRST.sub(lambda day: "{}-{:0>2}-{:0>2}".format(*day.groups()), written)
    # The second reads X's "Wed Nov 05 06:11:16 +0000 2025", and "5 Nov 2025" if it has a time.
    for parse, form in (
        (datetime.fromisoformat, text.replace(" UTC", "Z")),
        (parsedate_to_datetime, written if re.search(r"\d[:.]\d", written) else f"{written} 00:00"),
    ):
        try:
            moment = parse(form)
            if half := _HALF_OF_DAY.search(written):
                moment = moment.replace(hour=moment.hour % 12 + 12 * (half[1] in "pP"))
            elif re.search(r"(?i)pagi|pg|petang|ptg|tengah|malam|mlm", written):
                return None  # The parser would take the word for a zone, and drop it.
            return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat("T", "seconds")
        except (ValueError, OverflowError):
            continue
    return None


def _in_english(written: str) -> str:
    text = _DASHED.sub(r"\1 \2 ", re.sub(r"(?i)(?:tengah|tgh) hari", "tengahari", written))
    text = _DOTTED_CLOCK.sub(r"\1:\2", text)
    text = _BEFORE_NOON.sub(lambda clock: f"{clock[1] or clock[2]} AM", text)
    text = re.sub(r"[A-Za-z]+", lambda word: f" {_IN_ENGLISH.get(word[0].lower(), word[0])} ", text)
    return " ".join(text.replace(",", " ").split())


def are_swapped(date: str | None, other: str | None) -> bool:
    """Whether two dates in ISO 8601 differ only in which number is the day."""
    return bool(
        date and date != other and f"{date[:5]}{date[8:10]}-{date[5:7]}{date[10:]}" == other
    )


def clock_time(record: Mapping[str, object]) -> str | None:
    """twint names its zone in words in created_at, but gives the moment again in three parts."""
    zone = record.get("timezone")
    if isinstance(zone, str) and _OFFSET.fullmatch(zone) and "time" in record:
        return f"{record.get('date')}T{record['time']}{zone}"
    return None


class DateReader:
    """The reader of one column's dates. It warns once for each cure if it leaves some out."""

    def __init__(self, file_name: str, day_first: bool | None) -> None:
        self._file_name, self._day_first = file_name, day_first
        self._learned, self._cures = False, set[str]()

    @property
    def day_first(self) -> bool | None:
        """The order that was given, or that the column has proved."""
        return self._day_first

    def needs_column(self, written: str | None) -> bool:
        """Whether to `learn` from the rest of the column before this date is read."""
        return not self._learned and bool(written and _YEAR_LAST.match(written))

    def learn(self, column: Iterable[str | None]) -> None:
        """Take the order of day and month that a number over 12 proves."""
        self._learned, proofs = True, dict[bool, str]()
        for numbers in filter(None, map(_YEAR_LAST.match, filter(None, column))):
            first, second = int(numbers[1]), int(numbers[2])
            in_doubt = self._day_first is None and _MAYBE_YEAR_FIRST.match(numbers[0])
            if min(first, second) <= 12 < max(first, second) <= 31 and not in_doubt:
                proofs.setdefault(first > 12, numbers[0])
        if self._day_first is None:
            self._day_first = next(iter(proofs)) if len(proofs) == 1 else None
        elif against := proofs.get(not self._day_first):
            part = "day" if self._day_first else "month"
            raise InputError(
                f"{self._file_name} has the date {against}, which cannot have its {part} first: "
                f"mend it, or leave out --{part}-first."
            )

    def read(self, written: str | None) -> str | None:
        date = iso_date(written, self._day_first)
        if date or not written:
            return date
        either_way = _YEAR_LAST.match(written) and (
            iso_date(written, True) or iso_date(written, False)
        )
        cure = "Give --day-first or --month-first" if either_way else "Write them as 2026-03-31"
        if cure not in self._cures:
            self._cures.add(cure)
            log.warning(
                "%s: dates like %r are kept only as metadata, because Saring does not guess at "
                "them. %s, and import the file again.",
                *(self._file_name, written[:40], cure),
            )
        return None
