"""The stores of the built-in harnesses, for callers that need no adapter."""

from collections.abc import Callable, Mapping

from state.stores.claude import ClaudeStore
from state.stores.codex import CodexStore
from state.stores.omp import OmpStore
from state.stores.opencode import OpenCodeStore
from state.stores.store import Store

STORES: dict[str, Callable[[Mapping[str, str]], Store]] = {
    each.harness: each for each in (OpenCodeStore, ClaudeStore, CodexStore, OmpStore)
}
