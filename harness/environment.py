"""The environment that a new pane or headless call starts from."""

from collections.abc import Mapping

from harness.process import AGENT_MARK, PANE_VARIABLE

# Holds what a variable was before wipdeck changed it; empty if it was unset.
_SAVED = "WIPDECK_SAVED_"

_OURS = (
    *(AGENT_MARK, PANE_VARIABLE, "WIPDECK_STATUS", "WIPDECK_LAUNCH"),
    *("TEXTUAL_FPS", "__PYVENV_LAUNCHER__"),
)
_MAKE = ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "MAKE_TERMOUT", "MAKE_TERMERR")
_MULTIPLEXERS = (
    *("TMUX", "TMUX_PANE", "STY", "WINDOW", "TERMCAP"),
    *("ZELLIJ", "ZELLIJ_SESSION_NAME", "ZELLIJ_PANE_ID"),
    *("HERDR_ENV", "HERDR_PANE_ID", "HERDR_TAB_ID", "HERDR_WORKSPACE_ID", "HERDR_SOCKET_PATH"),
)
# A program that believed these would use another terminal's size, images and notifications.
_OUTER_TERMINAL = (
    *("COLUMNS", "LINES", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID"),
    *("LC_TERMINAL", "LC_TERMINAL_VERSION", "ITERM_SESSION_ID", "KITTY_WINDOW_ID", "KITTY_PID"),
    *("WEZTERM_PANE", "ALACRITTY_WINDOW_ID", "VTE_VERSION", "KONSOLE_VERSION", "WT_SESSION"),
)


def pane_environment(env: Mapping[str, str]) -> dict[str, str]:
    """`env` less what an enclosing agent, multiplexer or wipdeck itself put there."""
    from harness.adapters import BUILT_IN  # the adapters use `overridden`

    enclosing = {*_OURS, *_MAKE, *_MULTIPLEXERS, *_OUTER_TERMINAL}
    enclosing.update(name for adapter in BUILT_IN for name in adapter.session_variables)
    saved = {name.removeprefix(_SAVED): env[name] for name in env if name.startswith(_SAVED)}
    kept = {
        name: value
        for name, value in env.items()
        if name not in enclosing and name not in saved and not name.startswith(_SAVED)
    }
    return kept | {name: value for name, value in saved.items() if value}


def overridden(env: Mapping[str, str], **values: str) -> dict[str, str]:
    """`env` with these values, in such a way that `pane_environment` gives the user's own back."""
    saved = {_SAVED + name: env.get(name, "") for name in values}
    return {**saved, **env, **values}
