"""The fields of a form, and the text widgets that views can use too."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Input, Static, TextArea

from state.types.text import one_line, printable
from tui.leaks import stop_watching_app
from widgets.board import Board, Row, Span, clipped, shortened, tinted, width_of
from widgets.palette import CURSOR, GOOD, MUTED, PLAIN, STRONG


class TextLine(Input):
    """One line of input, with no border and no blinking."""

    DEFAULT_CSS = """
    TextLine, TextLine:ansi, TextLine:focus {
        height: 1; width: 1fr; border: none; padding: 0 1; background: ansi_default;
        background-tint: transparent; color: ansi_default;
    }
    TextLine > .input--placeholder, TextLine:ansi > .input--placeholder {
        color: ansi_default; text-style: dim;
    }
    TextLine > .input--cursor, TextLine:ansi > .input--cursor {
        background: ansi_default; color: ansi_default; text-style: reverse;
    }
    """

    def __init__(self, value: str = "", placeholder: str = "", selected: bool = False) -> None:
        super().__init__(one_line(value), placeholder, select_on_focus=selected, compact=True)
        self.set_reactive(Input.cursor_blink, False)
        self._hint = placeholder

    def on_resize(self) -> None:
        self.placeholder = shortened(self._hint, self.size.width)  # Input would cut it unmarked

    def _on_paste(self, event: events.Paste) -> None:
        event.text = one_line(event.text)  # Input would keep only the first line


class TextBox(TextArea):
    """Several lines of input, wrapped, with no border and no blinking."""

    DEFAULT_CSS = """
    TextBox, TextBox:ansi, TextBox:focus {
        width: 1fr; border: none; padding: 0 1; background: ansi_default; color: ansi_default;
    }
    TextBox .text-area--cursor, TextBox:ansi .text-area--cursor {
        background: ansi_default; color: ansi_default; text-style: reverse;
    }
    TextBox > .text-area--placeholder { color: ansi_default; text-style: dim; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+j,shift+enter,alt+enter", "new_line", "new line", id="text.new_line"),
    ]

    def __init__(self, text: str = "", placeholder: str = "") -> None:
        super().__init__(
            printable(text), placeholder=placeholder, compact=True, highlight_cursor_line=False
        )
        self.set_reactive(TextArea.cursor_blink, False)

    def on_unmount(self) -> None:
        stop_watching_app(self)

    def action_new_line(self) -> None:
        self.replace("\n", *self.selection, maintain_selection_offset=False)

    async def _on_paste(self, event: events.Paste) -> None:
        event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))


class Switch(Board, can_focus=True):
    """One of a few options, side by side. A letter goes to the next that starts with it."""

    DEFAULT_CSS = "Switch { height: 1; width: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,space", "step(1)", "change", id="pick.next"),
        Binding("left", "step(-1)", "change back", show=False, id="pick.previous"),
    ]

    def __init__(self, options: Sequence[str], index: int) -> None:
        super().__init__()
        self.options, self.index = options, index

    def rows(self, width: int) -> list[Row]:
        row = []
        for index, option in enumerate(self.options):
            chosen = index == self.index
            style = STRONG + (CURSOR if self.has_focus else PLAIN) if chosen else MUTED
            text = f" {'●' if chosen else '○'} {one_line(option)} "
            row.append(Span(text, style, partial(self.action_step, index - self.index)))
        first = next(
            (i for i in range(self.index) if width_of(row[i : self.index + 1]) < width), self.index
        )
        return [clipped(row[first:], width)]

    def on_key(self, event: events.Key) -> None:
        letter, count = (event.character or "").casefold(), len(self.options)
        for step in range(1, count + 1) if letter.isalnum() else ():
            if self.options[(self.index + step) % count].casefold().startswith(letter):
                self.action_step(step)
                return

    def action_step(self, step: int) -> None:
        self.index = (self.index + step) % max(1, len(self.options))
        self.redraw()

    def watch_has_focus(self, has_focus: bool) -> None:
        self.redraw()


class Box(Board, can_focus=True):
    DEFAULT_CSS = "Box { height: 1; width: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("space,x", "tick", "tick", id="tick.toggle")]

    def __init__(self, text: str, detail: str, ticked: bool) -> None:
        super().__init__()
        self.text, self.detail, self.ticked = text, detail, ticked

    def rows(self, width: int) -> list[Row]:
        box = Span(" [x] ", GOOD) if self.ticked else Span(" [ ] ")
        row = [box, Span(one_line(self.text)), Span(f"  {one_line(self.detail)} ", MUTED)]
        return [tinted(clipped(row, width), CURSOR if self.has_focus else PLAIN)]

    def action_tick(self) -> None:
        self.ticked = not self.ticked
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        self.action_tick()

    def watch_has_focus(self, has_focus: bool) -> None:
        self.redraw()


class Field(Widget):
    """A label, and the widget that holds the value that the form gives under `key`."""

    DEFAULT_CSS = """
    Field { layout: horizontal; height: auto; }
    Field > .label { text-style: dim; }
    Field > .label.-current { text-style: bold; color: ansi_blue; }
    Field > TextBox { height: auto; min-height: 4; max-height: 35vh; }
    """

    def __init__(self, key: str, label: str, control: Widget, required: bool = False) -> None:
        super().__init__()
        self.key, self.label, self.control, self.required = key, label, control, required
        self.caption = Static(label, classes="label", markup=False)

    def compose(self) -> ComposeResult:
        yield self.caption
        yield self.control

    def on_descendant_focus(self) -> None:
        self.caption.add_class("-current")

    def on_descendant_blur(self) -> None:
        self.caption.remove_class("-current")

    @property
    def value(self) -> str | bool:
        raise NotImplementedError


class Line(Field):
    control: TextLine

    def __init__(
        self,
        key: str,
        label: str,
        value: str = "",
        *,
        hint: str = "",
        required: bool = False,
        selected: bool = False,
    ) -> None:
        super().__init__(key, label, TextLine(value, hint, selected), required)

    @property
    def value(self) -> str:
        return self.control.value.strip()


class Area(Field):
    """Enter submits the form, as it does in a harness; Ctrl+J starts a new line."""

    control: TextBox

    def __init__(
        self, key: str, label: str, value: str = "", *, hint: str = "", required: bool = False
    ) -> None:
        super().__init__(key, label, TextBox(value, hint), required)

    def on_mount(self) -> None:
        self.control.move_cursor(self.control.document.end)

    @property
    def value(self) -> str:
        return self.control.text.strip()


class Pick(Field):
    control: Switch

    def __init__(
        self, key: str, label: str, options: Sequence[str], value: str = "", *, blank: str = "none"
    ) -> None:
        """An empty option is shown as `blank`."""
        index = options.index(value) if value in options else 0
        super().__init__(key, label, Switch([each or blank for each in options], index))
        self._options = options

    @property
    def value(self) -> str:
        return self._options[self.control.index] if self._options else ""


class Tick(Field):
    control: Box

    def __init__(
        self, key: str, text: str, value: bool = False, *, label: str = "", detail: str = ""
    ) -> None:
        super().__init__(key, label, Box(text, detail, value))

    @property
    def value(self) -> bool:
        return self.control.ticked
