"""Which panes call for the user. The keeper raises alerts, and a workspace marks them seen."""

from flows.hosting import announce
from state.records import Table
from state.types.workspace import Advice, Alert

ALERTS = Table("alert", Alert)
ADVICE = Table("advice", Advice)


def open_alerts() -> list[Alert]:
    """Those of every project, longest waiting first. A question stays until it is answered."""
    alerts = [alert for alert in ALERTS.all() if not alert.seen or alert.reason == "waiting"]
    return sorted(alerts, key=lambda alert: alert.since)


def mark_seen(alert: Alert) -> None:
    if not alert.seen and ALERTS.get(alert.project, alert.pane) == alert:
        ALERTS.update(alert.project, alert.pane, seen=True)
        announce(alert.project)
