from tui.views.sessions.view import SessionsView

__all__ = ["SessionsView"]
