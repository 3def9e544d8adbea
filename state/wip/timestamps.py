"""Times in `task.json`, which tools, models and people all write."""

import re
from contextlib import suppress
from datetime import UTC, datetime

# Only spellings with one reading: 01/02/2027 has two.
_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d-%b-%Y"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%a %d %b %Y", "%a %b %d %Y"),
)
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M %z", " %H:%M:%S %z", " %I:%M %p", " %I:%M:%S %p")
_SLASHED = re.compile(r"^(\d\d?)/(\d\d?)/(\d{4})")
_YEAR_LAST = re.compile(r"( \d\d?:.*)( \d{4})$")  # as `date` prints it
_ZONE = re.compile(r" ?(?:GMT|UTC)([+-][\d:]+)?(?: \(.*\))?")
_YEAR_3000 = 32_503_680_000


def parse_time(value: object) -> float | None:
    """Seconds since the epoch, or None for what cannot be read one way only."""
    if isinstance(value, str):
        try:
            seconds = _spelled_time(value.strip())
        except (ValueError, OverflowError):
            return None
    elif isinstance(value, int | float) and 1 < value < _YEAR_3000 * 1000:
        seconds = value if value < _YEAR_3000 else value / 1000
    else:
        return None
    return seconds if 0 < seconds < _YEAR_3000 else None


def format_time(seconds: float) -> str:
    """As the plugin writes it: UTC, with milliseconds."""
    stamp = datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
    return stamp.replace("+00:00", "Z")


def _spelled_time(text: str) -> float:
    with suppress(ValueError):
        return datetime.fromisoformat(text.upper()).timestamp()
    plain = _ZONE.sub(lambda zone: f" {zone[1] or 'Z'}", " ".join(text.replace(",", " ").split()))
    plain = _SLASHED.sub(_year_first, _YEAR_LAST.sub(r"\2\1", plain))
    for clock in _CLOCKS[1:] if ":" in plain else _CLOCKS[:1]:
        for date in _DATES:
            with suppress(ValueError):
                return datetime.strptime(plain, date + clock).timestamp()
    raise ValueError(text)


def _year_first(slashed: re.Match[str]) -> str:
    month, day = sorted(map(int, slashed.group(1, 2)))
    return f"{slashed[3]}-{month}-{day}" if day > 12 or day == month else slashed[0]
