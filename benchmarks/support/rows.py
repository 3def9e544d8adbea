"""One measurement beside its peer and its target."""

from typing import NamedTuple

HEADER = ("What", "wipdeck", "Beside", "Ratio", "Target", "Met")


class Row(NamedTuple):
    what: str
    value: float
    unit: str = "ms"
    peer: str = ""
    peer_value: float = 0.0
    # The most that the ratio may be; without a peer, the most that the value may be.
    target: float | None = None

    def cells(self) -> tuple[str, ...]:
        figure = self.value / self.peer_value if self.peer else self.value
        scale = "x" if self.peer else f" {self.unit}"
        return (
            self.what,
            f"{_round(self.value)} {self.unit}",
            f"{self.peer}: {_round(self.peer_value)} {self.unit}" if self.peer else "",
            f"{_round(figure)}x" if self.peer else "",
            "" if self.target is None else f"{self.target:g}{scale}",
            "" if self.target is None else "yes" if figure <= self.target else "NO",
        )


def table(rows: list[Row]) -> str:
    lines = [HEADER, ("---",) * len(HEADER), *(row.cells() for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _round(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
