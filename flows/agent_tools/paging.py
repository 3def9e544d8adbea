"""Long texts in parts, since harnesses cut a tool's result short or refuse it."""

from typing import Annotated

from flows.agent_tools import about
from state.errors import WipdeckError

PAGE_BYTES = 30_000

Page = Annotated[int, about("Of a long text, from 1", ge=1)]


def page_of(text: str, number: int) -> str:
    raw, cuts = text.encode(errors="replace"), [0]
    while len(raw) - cuts[-1] > PAGE_BYTES:
        limit = cuts[-1] + PAGE_BYTES
        cut = raw.rfind(b"\n", limit - PAGE_BYTES // 2, limit) + 1 or limit
        while raw[cut] & 0xC0 == 0x80:  # inside a character
            cut -= 1
        cuts.append(cut)
    if number > len(cuts):
        raise WipdeckError(f"there is no page {number}; the last is {len(cuts)}")
    page = raw[cuts[number - 1] : [*cuts, len(raw)][number]].decode()
    if number < len(cuts):
        return (
            f"{page}\n[Page {number} of {len(cuts)}. For more, call again with page {number + 1}.]"
        )
    return page
