"""Whether the user has unsent typing in a pane, judged from their keys alone."""

from state.types.inputs import Focus, Input, Key, Mouse, Report, Text

ENTER = Key("enter")


class Draft:
    def __init__(self) -> None:
        self.inputs = 0
        self._submitted = False  # typing that Enter followed, until a turn shows that it was taken
        self._typed = False  # typing since the last Enter
        self._opening = ""  # the first character of that

    @property
    def exists(self) -> bool:
        return self._submitted or self._typed

    def saw(self, event: Input | Report, in_dialog: bool) -> None:
        if isinstance(event, Mouse | Focus | Report):
            return
        self.inputs += 1
        if in_dialog:
            return
        if event == ENTER:
            self.entered()
            return
        self._typed = True
        if not self._opening and not isinstance(event, Key):
            start = event.text if isinstance(event, Text) else event.data[:1].decode("latin-1")
            self._opening = start[:1]

    def entered(self) -> None:
        self._submitted = self.exists and self._opening != "/"
        self._typed, self._opening = False, ""

    def turn_started(self) -> None:
        self._submitted = False
