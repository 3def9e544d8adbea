"""The keys behind the prefix, the user's changes to any key, and how keys are written."""

from collections.abc import Iterable
from importlib import import_module
from typing import NamedTuple

from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import Keys
from textual.screen import Screen

from harness.host.key_names import DEFAULT_PREFIX, LABELS, PREFIX_ID, key_label, key_names
from tui.settings import Settings
from tui.views import VIEWS


def _bind(keys: str, action: str, description: str, hint: bool = False) -> Binding:
    name = action.partition(".")[2]
    return Binding(keys, action, description, show=hint, id=f"workspace.{name}")


# An action names a function of `tui.actions`, or an action of the app. A command without a key
# is reached from the palette, or given one in config.
COMMANDS: dict[str, list[Binding]] = {
    "Handoffs": [
        _bind("o", "agents.orchestrator", "orchestrator", hint=True),
        _bind("n", "agents.new_subtask", "new subtask", hint=True),
        _bind("g", "handoffs.log_progress", "log progress"),
        _bind("c", "handoffs.complete", "complete", hint=True),
        _bind("e", "handoffs.edit_handoff", "read, edit handoff"),
        _bind("r", "handoffs.resume", "return handoffs", hint=True),
        _bind("m", "inbox.messages", "waiting messages"),
        _bind("a", "inbox.proposals", "answer a proposal"),
        _bind(".", "workspace.next_alert", "next needing you", hint=True),
        _bind("F", "runs.start_flow", "start a flow"),
        _bind("W", "panes.worktree", "merge or rebase"),
        _bind("", "handoffs.from_transcript", "complete from the transcript"),
    ],
    "Panes": [
        _bind("h,left", "panes.previous", "previous pane"),
        _bind("l,right", "panes.following", "next pane"),
        _bind("semicolon", "panes.last", "last pane"),
        _bind("j", "panes.go_to", "go to a pane"),
        _bind("w", "panes.tree", "go to the tree"),
        _bind("t", "panes.shell", "new shell"),
        _bind("[", "panes.copy_mode", "scroll and copy"),
        _bind("comma", "panes.rename", "rename pane"),
        _bind("x", "panes.close", "close pane"),
        _bind("A", "panes.attach", "attach, full screen"),
    ],
    "Layout": [
        _bind("|", "panes.split_right", "split right"),
        _bind("-", "panes.split_down", "split down"),
        _bind("J", "panes.join", "join another pane"),
        _bind("!", "panes.unsplit", "pane to its own tab"),
        _bind("z", "workspace.zoom", "zoom"),
        _bind("plus,equals_sign", "panes.grow", "grow pane"),
        _bind("_", "panes.shrink", "shrink pane"),
        _bind("<", "panes.move_left", "move tab left"),
        _bind(">", "panes.move_right", "move tab right"),
        _bind("v", "workspace.beside", "view beside panes"),
        _bind("tab", "workspace.other_side", "other side"),
        _bind("b", "panes.sidebar", "show or hide tree"),
    ],
    "Conversations": [
        _bind("T", "history.transcript", "transcript"),
        _bind("y", "history.copy_reply", "copy last reply"),
        _bind("Y", "history.copy_code", "copy a code block"),
        _bind("/", "agents.slash", "slash command"),
        _bind("s", "history.past_sessions", "past sessions"),
        _bind("f", "history.fork", "fork"),
        _bind("L", "history.reload", "reload transcript"),
        _bind("R", "history.restore", "restore"),
        _bind("O", "agents.new_orchestrator", "new orchestrator"),
        _bind("N", "agents.new_agent", "new agent pane"),
    ],
    "Roles": [
        _bind("P", "team.preset", "switch preset"),
        _bind("V", "team.advisor", "advisor on or off"),
        _bind("C", "team.carry_on", "carry on, failover"),
    ],
    "Workspace": [
        *(
            Binding(view.key, f"app.view('{name}')", view.title, False, id=f"workspace.{name}")
            for name, view in VIEWS.items()
        ),
        _bind("p", "projects.projects", "switch project"),
        _bind(":", "app.palette", "palette", hint=True),
        _bind("?", "app.help", "keys", hint=True),
        _bind("q", "app.leave", "leave, all running"),
        _bind("", "workspace.choose_theme", "try a theme"),
        _bind("", "inbox.trust", "trust this project's config"),
    ],
}


def command(name: str) -> Binding:
    """The command whose id is `workspace.NAME`."""
    wanted = f"workspace.{name}"
    return next(each for group in COMMANDS.values() for each in group if each.id == wanted)


class Offer(NamedTuple):
    """A binding as it is shown: once, with all its keys."""

    binding: Binding
    labels: tuple[str, ...]
    node: DOMNode | None = None  # whose action it is; None behind the prefix

    @property
    def label(self) -> str:
        return self.labels[0] if self.labels else ""


def _is_key(key: str) -> bool:
    *modifiers, name = key.split("+")
    named = len(name) == 1 or name in LABELS or name in {each.value for each in Keys}
    return named and set(modifiers) <= {"ctrl", "alt", "shift", "super"}


class Keymap:
    def __init__(self, settings: Settings) -> None:
        self.changed: dict[str, list[str]] = {}
        for name, value in settings.keys.items():
            pairs = {name: value} if isinstance(value, str) else _nested(name, value)
            self.changed |= {id: key_names(keys) for id, keys in pairs.items()}
        # A mistyped prefix must not lock the user into a pane.
        prefixes = list(filter(_is_key, self.changed.get(PREFIX_ID, ())))
        self.prefixes = prefixes or key_names(DEFAULT_PREFIX)
        self.prefix_label = key_label(self.prefixes[0])
        bindings = [binding for group in COMMANDS.values() for binding in group]
        # The user's keys come last, and so take a key from its default owner.
        self.prefixed = {
            key: binding
            for binding in sorted(bindings, key=lambda each: each.id in self.changed)
            for key in self.changed.get(binding.id or "", key_names(binding.key))
        }

    def mistakes(self) -> list[str]:
        """What is wrong with the keys in config. See also `unknown_view_ids`."""
        known = {PREFIX_ID, *(binding.id for group in COMMANDS.values() for binding in group)}
        ours = [id for id in self.changed if id.startswith("workspace.") or "." not in id]
        found = [f"keys.{id} is no action; see docs/keys.md" for id in ours if id not in known]
        for id, keys in self.changed.items():
            found += [f"keys.{id}: `{key}` is no key" for key in keys if not _is_key(key)]
        return found

    def unknown_view_ids(self) -> list[str]:
        """Slow: it has to load every view and dialog."""
        from pkgutil import walk_packages

        import tui

        for module in walk_packages(tui.__path__, "tui."):
            import_module(module.name)
        known, kinds = set(), [DOMNode]
        while kinds:
            kinds += (kind := kinds.pop()).__subclasses__()
            known |= {each.id for each in kind.BINDINGS if isinstance(each, Binding)}
        theirs = (id for id in self.changed if "." in id and not id.startswith("workspace."))
        return [f"keys.{id} is no action; see docs/keys.md" for id in theirs if id not in known]

    def offers(self, bindings: Iterable[Binding]) -> list[Offer]:
        return [
            Offer(each, tuple(key_label(key) for key, to in self.prefixed.items() if to is each))
            for each in bindings
        ]

    def commands(self) -> list[Offer]:
        return self.offers(binding for group in COMMANDS.values() for binding in group)

    def chord(self, name: str) -> str:
        """What to press for `workspace.NAME`, for use in a sentence."""
        wanted = f"workspace.{name}"
        key = next((key for key, to in self.prefixed.items() if to.id == wanted), None)
        if key is None and name != "palette":
            return self.chord("palette")
        return f"{self.prefix_label} {key_label(key or ':')}"


def _nested(name: str, table: dict[str, str]) -> dict[str, str]:
    return {f"{name}.{action}": keys for action, keys in table.items()}


def active_offers(screen: Screen[object]) -> list[Offer]:
    """The bindings that work right now without the prefix, nearest the focus first."""
    offers: dict[str, Offer] = {}
    for key, (node, binding, enabled, _) in screen.active_bindings.items():
        if binding.id and binding.description and enabled:
            known = offers.get(binding.id) or Offer(binding, (), node)
            label = binding.key_display or key_label(key)
            if label not in known.labels:
                offers[binding.id] = known._replace(labels=(*known.labels, label))
    return list(offers.values())
