"""Numbers made short enough for a column."""

import time

_PERIODS = (("y", 365 * 86400), ("w", 7 * 86400), ("d", 86400), ("h", 3600), ("m", 60))


def age(moment: float) -> str:
    seconds = time.time() - moment
    return next(
        (f"{seconds // span:.0f}{unit}" for unit, span in _PERIODS if seconds >= span), "now"
    )


def short_count(count: int) -> str:
    for unit, size in (("B", 10**9), ("M", 10**6), ("k", 10**3)):
        if count >= size * 0.9995:
            return f"{count / size:.{int(count < size * 9.95)}f}{unit}"
    return str(count)
