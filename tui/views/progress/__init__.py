from tui.views.progress.view import ProgressView

__all__ = ["ProgressView"]
