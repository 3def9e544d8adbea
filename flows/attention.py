"""Which panes and runs call for the user. A workspace marks their alerts seen."""

import os
from collections.abc import Collection
from pathlib import Path

from flows.hosting import announce
from state.files import looking_at
from state.records import Table
from state.types.workspace import Advice, Alert

ALERTS = Table("alert", Alert)
ADVICE = Table("advice", Advice)


def open_alerts() -> list[Alert]:
    """Those of every project, longest waiting first. A question stays until it is answered."""
    alerts = [alert for alert in ALERTS.all() if not alert.seen or alert.reason == "waiting"]
    return sorted(filter(_counts, alerts), key=lambda alert: alert.since)


def standing_alerts(panes: Collection[str]) -> tuple[Alert, ...]:
    """The open ones of these panes, and of the runs of every project that is still there."""
    return tuple(
        alert
        for alert in open_alerts()
        if (os.path.isdir(alert.project) if alert.is_run else alert.pane in panes)
    )


def mark_seen(alert: Alert) -> None:
    if not alert.seen and ALERTS.get(alert.project, alert.pane) == alert and _counts(alert):
        ALERTS.update(alert.project, alert.pane, seen=True)
        announce(alert.project)


def _counts(alert: Alert) -> bool:
    if not alert.lock or not os.path.exists(alert.lock):
        return True
    with looking_at(Path(alert.lock)) as is_held:  # its process may have ended well just now
        return not is_held and ALERTS.get(alert.project, alert.pane) == alert
