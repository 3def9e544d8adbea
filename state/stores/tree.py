"""Sessions as trees, priced so that every model call counts once."""

from collections.abc import Container, Iterable

from msgspec.structs import replace

from state.stores.prices import Prices
from state.types.sessions import Session, SessionNode, Totals


def forest(
    sessions: Iterable[Session], prices: Prices, subtasks: Container[str] = ()
) -> list[SessionNode]:
    """The sessions whose parent is not among them, in the order given, with all below them.

    `subtasks` are children that their parent's harness knows nothing of.
    """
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
            for key in family:
                family += [child for child in below.get(key, ()) if child != root]
            placed.update(family)
            nodes: dict[str, SessionNode] = {}
            for key in reversed(family):
                children = tuple(nodes[child] for child in below.get(key, ()) if child in nodes)
                nodes[key] = _node(stored[key], children, prices, subtasks)
            trees.append(nodes[root])
    return trees


def _node(
    session: Session, children: tuple[SessionNode, ...], prices: Prices, subtasks: Container[str]
) -> SessionNode:
    """A recorded cost may cover subagents: they keep their estimates, and the parent the rest."""
    priced = _priced(session, prices)
    totals = Totals(priced.tokens, priced.cost, priced.cost_is_estimate)
    covered: dict[str, float] = {}
    for child in children:
        started = child.session.created_at
        if 0 < started <= session.cost_covers_until and child.session.id not in subtasks:
            covered[child.session.id] = child.totals.cost or 0
            totals = replace(totals, tokens=totals.tokens + child.totals.tokens)
        else:
            totals += child.totals
    if (theirs := sum(covered.values())) > (session.cost or 0):  # the table is wrong here
        children = tuple(_blank(each) if each.session.id in covered else each for each in children)
    elif theirs:
        priced = replace(priced, cost=(priced.cost or 0) - theirs, cost_is_estimate=True)
    working = session.state == "working" or any(child.working for child in children)
    return SessionNode(priced, children, totals, working)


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


def _blank(node: SessionNode) -> SessionNode:
    return replace(
        node,
        session=replace(node.session, cost=None, cost_is_estimate=False),
        children=tuple(map(_blank, node.children)),
        totals=Totals(node.totals.tokens),
    )
