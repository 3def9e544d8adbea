"""`wipdeck config show|check|import|deploy|drift`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from state.errors import NeedsUser, Refused, WipdeckError
from state.types.text import printable
from wipdeck.command import Call, Result, arg, command, table
from wipdeck.commands.notices import warn

if TYPE_CHECKING:
    from flows.deploy.planning import Difference

HOST = arg("--host", metavar="NAME", help="on another machine")
PLACES = (
    arg("--folder", type=Path, metavar="DIR", help="the source; by default, the config folder"),
    arg("--harness", action="append", default=[], help="by default, all that are installed"),
    HOST,
)
DRY_RUN = arg("--dry-run", action="store_true", help="write nothing")
_MEANINGS = {
    "add": "missing",
    "change": "out of date",
    "remove": "no longer in the source",
    "edited": "edited by hand",
    "yours": "your own; left alone",
    "unreadable": "cannot be read; left alone",
}


@command("config show", arg("key", nargs="?", default=""), HOST, example="routing", for_agents=True)
def show(call: Call) -> Result:
    """List every setting in effect, or those under KEY, and where each came from."""
    from difflib import get_close_matches

    from flows.settings import Config
    from wipdeck.settings import SHAPES

    _pass_to_host(call, "show", *filter(None, [call.key]))
    config = Config(call.project, SHAPES)
    everything = config.settings()
    found = [each for each in everything if f"{each.key}.".startswith(f"{call.key}.".lstrip("."))]
    warn(config.problems)
    if not found:
        known = {key for each in everything for key in (each.key, each.key.partition(".")[0])}
        close = get_close_matches(call.key, known, 1)
        hint = f"did you mean `{close[0]}`?" if close else "`wipdeck config show` lists them"
        raise WipdeckError(f"no setting is named `{call.key}`; {hint}")
    lines = [
        f"{each.key} = {json.dumps(each.value, ensure_ascii=False, default=str)}".ljust(52)
        + f"  # {each.source.replace(f'{Path.home()}/', '~/')}"
        for each in found
    ]
    return Result(found, "\n".join(lines))


@command("config check", HOST, for_agents=True)
def check(call: Call) -> Result:
    """Find unknown keys and models, an allow that covers a deny, and roles unused for a month."""
    from flows.settings import Config
    from flows.settings_check import check_config
    from wipdeck.settings import SHAPES, check_interface, check_loading

    _pass_to_host(call, "check")
    verdict = check_config(Config(call.project, SHAPES), check_loading, check_interface)
    lines = verdict.problems or ["The config has no problems."]
    text = "\n".join([*lines, *(f"note: {note}" for note in verdict.notes)])
    return Result(verdict, text, exit_code=int(bool(verdict.problems)))


@command("config import", *PLACES, DRY_RUN, example="--harness claude")
def import_config(call: Call) -> Result:
    """Copy the rules, roles, commands, skills and tools of your harnesses into one folder."""
    from flows.deploy.site import import_into

    folder = _folder(call)
    added, notes = import_into(folder, tuple(call.harness), call.host, write=not call.dry_run)
    data = {"added": [{"item": item, "harness": by} for item, by in added], "notes": notes}
    title = f"{'Would add' if call.dry_run else 'Added'} to {folder}:\n" * bool(added)
    rows = table([[item, f"from {by}"] for item, by in added], f"Nothing is new to {folder}.")
    return Result(data, "\n".join([title + rows, *(f"note: {note}" for note in notes)]))


@command(
    "config deploy",
    *PLACES,
    DRY_RUN,
    arg("--yes", action="store_true", help="do not ask"),
    arg("--force", action="store_true", help="overwrite hand edits; they are backed up"),
    arg("--undo", action="store_true", help="take back the last deploy"),
    example="--host box",
)
def deploy(call: Call) -> Result:
    """Write one folder's rules, roles, commands, skills and tools into each harness's home."""
    from flows.deploy.ledger import note_source
    from flows.deploy.planning import LEFT_ALONE
    from flows.deploy.site import Request, hand_edit_refusal, perform
    from flows.deploy.source import read_source

    if call.undo and (call.harness or call.folder):
        raise WipdeckError(
            "--undo takes back the whole last deploy; leave out --harness and --folder"
        )
    request = Request(action="undo", force=call.force)
    if not call.undo:
        bundle = read_source(_folder(call))
        request = replace(request, action="deploy", harnesses=tuple(call.harness), bundle=bundle)
    plan = perform(request, call.host)
    changes = [each for each in plan.differences if each.status not in LEFT_ALONE]
    problems = _warn_of_unreadable(plan.differences)
    data = {"differences": plan.differences, "written": False, "backup": ""}
    shown = _report(plan.differences, diffs=changes)
    if call.dry_run:
        return Result(data, shown)
    if changes:
        print(printable(shown), file=sys.stderr if call.json else sys.stdout, flush=True)
    if not call.force and (edited := [each.path for each in changes if each.status == "edited"]):
        raise Refused(hand_edit_refusal(edited))
    if changes and not call.yes:
        _ask()
    done = perform(replace(request, approved=plan.fingerprint), call.host)
    if not call.undo:
        note_source(_folder(call), call.host)
    undo = f"wipdeck config deploy --undo{f' --host {call.host}' if call.host else ''}"
    kept = f" What was there is in {done.backup}; `{undo}` restores it." * bool(done.backup)
    said = f"{'Undone' if call.undo else 'Deployed'}.{kept}" if changes else shown
    return Result(data | {"written": bool(changes), "backup": done.backup}, said, int(problems))


@command("config drift", *PLACES, arg("--diff", action="store_true"), example="--diff")
def drift(call: Call) -> Result:
    """List where the harnesses differ from the folder. Exit 1 if a deploy would change anything."""
    from flows.deploy.site import Request, perform
    from flows.deploy.source import read_source

    bundle = read_source(_folder(call))
    request = Request(action="deploy", harnesses=tuple(call.harness), bundle=bundle)
    found = perform(request, call.host).differences
    _warn_of_unreadable(found)
    has_drifted = any(each.status != "yours" for each in found)
    return Result(found, _report(found, diffs=found if call.diff else []), int(has_drifted))


@command("config receive")
def receive(call: Call) -> Result:
    """The far end of `config deploy --host`; not for use by hand."""
    from flows.deploy.site import Request, perform

    try:
        request = msgspec.json.decode(call.stdin, type=Request)
    except msgspec.DecodeError:
        raise WipdeckError("that is no request of this version of wipdeck") from None
    return Result(perform(request), "")


def _folder(call: Call) -> Path:
    from flows.deploy.ledger import usual_source

    folder: Path = call.folder or usual_source(call.host)
    return folder.expanduser().absolute()


def _pass_to_host(call: Call, *words: str) -> None:
    if call.host is not None:
        from harness.process import calling_agent
        from wipdeck.remote import run_on_host

        if agent := calling_agent():
            call.propose(agent)
        sys.exit(run_on_host(["--host", call.host, "config", *words, *["--json"] * call.json]))


def _report(differences: "list[Difference]", diffs: "list[Difference]") -> str:
    rows = [[each.harness, each.item, each.path, _MEANINGS[each.status]] for each in differences]
    texts = [each.diff for each in diffs if each.diff]
    return "\n\n".join([*texts, table(rows, "The harnesses are up to date.")])


def _warn_of_unreadable(differences: "list[Difference]") -> bool:
    problems = [each.diff for each in differences if each.status == "unreadable"]
    warn(list(dict.fromkeys(problems)))
    return bool(problems)


def _ask() -> None:
    if not sys.stdin.isatty():
        raise NeedsUser("nothing was written; run it again with --yes")
    print("Write these changes? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().casefold() not in ("y", "yes"):
        raise Refused("nothing was written")
