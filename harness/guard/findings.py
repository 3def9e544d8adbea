"""Everything that speaks for or against a command line. The strongest finding decides."""

from collections.abc import Iterator
from contextlib import contextmanager

from harness.guard.verdict import WEAKEST_FIRST, Decision, Forbidden, Unproven, Verdict


class Findings:
    """As a context, it notes the objection that ends a block, so that the next is still seen."""

    def __init__(self) -> None:
        self._found: list[tuple[Decision, str, str | None]] = []

    def add(self, decision: Decision, reason: str, rule: str | None = None) -> None:
        self._found.append((decision, reason, rule))

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, Unproven | Forbidden):
            self.add("deny" if isinstance(error, Forbidden) else "ask", str(error))
        return isinstance(error, Unproven | Forbidden)

    @contextmanager
    def only_objections(self) -> Iterator[None]:
        """Keep only denials and forced prompts from this block."""
        start = len(self._found)
        yield
        self._found[start:] = [each for each in self._found[start:] if each[0] in WEAKEST_FIRST[2:]]

    def verdict(self) -> Verdict:
        if not self._found:
            return Verdict("allow", "it just reads inside the project")
        decision, reason, _ = max(self._found, key=lambda each: WEAKEST_FIRST.index(each[0]))
        rules = [rule for found, _, rule in self._found if found != "allow"]
        enough = dict.fromkeys(filter(None, rules)) if all(rules) else {}
        return Verdict(decision, reason, tuple(enough))
