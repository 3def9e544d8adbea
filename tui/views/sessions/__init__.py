from tui.views.base import View


class SessionsView(View, can_focus=True):
    pass
