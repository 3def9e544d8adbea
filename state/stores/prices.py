"""What tokens cost where a harness does not say: a built-in table under the user's `[prices]`."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from state.config import load
from state.types.project import Project
from state.types.sessions import Tokens

Dollars = Annotated[float, Meta(ge=0, le=1e6)]

# A provider in front; a date, a Bedrock version or a context size behind.
_DECORATION = re.compile(r"^.*/|^.*anthropic\.|[-@]\d{4}-?\d\d-?\d\d|-v\d+:\d+$|\[\w+\]$")


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    """Dollars per million tokens. Cached tokens cost as much as others unless given."""

    input: Dollars | None = None
    output: Dollars | None = None
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None
    context: Annotated[int, Meta(ge=0)] | None = None  # the window, in tokens


class PriceSettings(Struct, frozen=True):
    prices: dict[str, Price] = {}


class Prices:
    def __init__(self, overrides: dict[str, Price] | None = None) -> None:
        self._table = dict(_built_in())
        for model, price in (overrides or {}).items():
            fields = msgspec.structs.asdict(price)
            given = {name: value for name, value in fields.items() if value is not None}
            self._table[_plain(model)] = msgspec.structs.replace(self.of(model), **given)

    @classmethod
    def configured(cls, project: Project | None) -> "Prices":
        return cls(load(project, PriceSettings).prices)

    def of(self, model: str) -> Price:
        return self._table.get(_plain(model)) or Price()

    def cost(self, model: str, tokens: Tokens) -> float | None:
        price = self.of(model)
        if price.input is None or price.output is None:
            return None
        read, write = (
            price.input if each is None else each for each in (price.cache_read, price.cache_write)
        )
        fresh = tokens.input * price.input + tokens.output * price.output
        return (fresh + tokens.cache_read * read + tokens.cache_write * write) / 1e6


def estimate_cost(project: Project | None, model: str, tokens: Tokens) -> float | None:
    return Prices.configured(project).cost(model, tokens)


@cache
def _plain(model: str) -> str:
    return _DECORATION.sub("", model.strip().lower()).replace(".", "-")


@cache
def _built_in() -> dict[str, Price]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    return {
        _plain(name): each for name, each in msgspec.convert(table, PriceSettings).prices.items()
    }
