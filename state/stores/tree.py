"""Sessions as trees, priced so that every model call counts once."""

from collections.abc import Iterable

from msgspec.structs import replace

from state.stores.prices import Prices
from state.types.sessions import Session, SessionNode, Totals


def forest(sessions: Iterable[Session], prices: Prices) -> list[SessionNode]:
    """The sessions whose parent is not among them, in the order given, with all below them."""
    stored = {each.id: each for each in sessions}
    below: dict[str | None, list[str]] = {}
    for each in sorted(stored.values(), key=lambda each: (each.created_at, each.id)):
        below.setdefault(each.parent_id, []).append(each.id)
    roots = [key for key, each in stored.items() if each.parent_id not in stored]
    trees: list[SessionNode] = []
    placed: set[str] = set()
    for root in (*roots, *stored):  # the rest only if damaged records form a ring
        if root not in placed:
            family = [root]
            for each in family:
                family += [child for child in below.get(each, ()) if child != root]
            placed.update(family)
            trees.append(_tree([stored[each] for each in family], below, prices))
    return trees


def _tree(family: list[Session], below: dict[str | None, list[str]], prices: Prices) -> SessionNode:
    """`family` has parents before their children."""
    nodes: dict[str, SessionNode] = {}
    for session in reversed(family):
        children = tuple(nodes[each] for each in below.get(session.id, ()) if each in nodes)
        working = session.state == "working" or any(child.working for child in children)
        if session.cost_covers_until and children:
            session, children, totals = _shared_out(session, children, prices)
        else:
            session = _priced(session, prices)
            totals = sum((child.totals for child in children), _own(session))
        nodes[session.id] = SessionNode(session, children, totals, working)
    return nodes[family[0].id]


def _priced(session: Session, prices: Prices) -> Session:
    estimates = [prices.cost(model, tokens) for model, tokens in session.unpriced.items()]
    known = [cost for cost in (session.cost, *estimates) if cost is not None]
    window = session.context_window or prices.of(session.model).context or 0
    return replace(
        session,
        cost=sum(known) if known else None,
        cost_is_estimate=bool(known) and (session.cost_is_estimate or bool(estimates)),
        context_window=window if window >= session.context_tokens else 0,
    )


def _own(session: Session) -> Totals:
    return Totals(session.tokens, session.cost, session.cost_is_estimate)


def _shared_out(
    session: Session, children: tuple[SessionNode, ...], prices: Prices
) -> tuple[Session, tuple[SessionNode, ...], Totals]:
    """The recorded cost includes subagents: they keep their estimates, and the parent the rest."""
    recorded, whole = session.cost or 0, _priced(session, prices)

    def covered(child: SessionNode) -> bool:
        return child.session.created_at <= session.cost_covers_until

    theirs = sum(child.totals.cost or 0 for child in children if covered(child))
    if theirs > recorded:  # the table is dearer than the bill, so it says nothing here
        children, theirs = tuple(_blank(c) if covered(c) else c for c in children), 0
    totals = _own(whole)
    for child in children:
        if covered(child):
            totals = replace(totals, tokens=totals.tokens + child.totals.tokens)
        else:
            totals += child.totals
    estimate = whole.cost_is_estimate or bool(theirs)
    own = replace(whole, cost=(whole.cost or 0) - theirs, cost_is_estimate=estimate)
    return own, children, totals


def _blank(node: SessionNode) -> SessionNode:
    return replace(
        node,
        session=replace(node.session, cost=None, cost_is_estimate=False),
        children=tuple(map(_blank, node.children)),
        totals=Totals(node.totals.tokens),
    )
