"""Dialogs. Show one with `Part.ask`; Escape cancels, and no text in one is ever markup."""

from tui.dialogs.base import Dialog
from tui.dialogs.choose import Choice, Choose
from tui.dialogs.confirm import Confirm, Menu, Option
from tui.dialogs.fields import Area, Line, Pick, Tick
from tui.dialogs.form import Form, TextEditor

__all__ = [
    "Area",
    "Choice",
    "Choose",
    "Confirm",
    "Dialog",
    "Form",
    "Line",
    "Menu",
    "Option",
    "Pick",
    "TextEditor",
    "Tick",
]
