"""What is done on the machine whose homes are concerned: this one, or another through ssh."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from flows.deploy.importing import Found, adopt, find, merge
from flows.deploy.ledger import back_up, last_backup_folder, note_source, own
from flows.deploy.planning import LEFT_ALONE, Difference, Step, plan_deploy, plan_undo
from flows.deploy.slots import digest, write_slot
from flows.deploy.source import Bundle, read_source
from flows.machines import NO_SSH, check_reached, ssh_command
from harness.adapters import BUILT_IN
from harness.home import Home
from state.errors import Refused, WipdeckError
from state.files import locked
from state.paths import state_dir
from state.records import transaction
from state.types.text import nearest, one_line


class Request(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    action: Literal["deploy", "undo", "find", "adopt"]
    harnesses: tuple[str, ...] = ()  # by default, those that are installed
    bundle: Bundle = msgspec.field(default_factory=Bundle)
    # The fingerprint of the differences that the user saw. Without it, nothing is written.
    approved: str = ""
    force: bool = False


class Response(Struct, frozen=True, kw_only=True):
    differences: list[Difference] = []
    fingerprint: str = ""
    backup: str = ""
    found: list[Found] = []


def perform(request: Request, host: str | None = None) -> Response:
    if host is not None:
        return _on_host(host, request)
    with locked(state_dir("deploys")):
        if request.action == "undo":
            return _carry_out(plan_undo(), request)
        homes = _homes(request.harnesses)
        if request.action == "deploy":
            return _carry_out(plan_deploy(request.bundle, homes), request)
        if request.action == "find":
            return Response(found=[find(*each) for each in homes.items()])
        for harness, home in homes.items():
            adopt(harness, home, request.bundle)
        return Response()


def _homes(names: tuple[str, ...]) -> dict[str, Home]:
    adapters = {each.id: each for each in BUILT_IN}
    wanted = [name.casefold() for name in names]
    for name in set(wanted) - adapters.keys():
        raise WipdeckError(f"there is no built-in harness {name!r}; {nearest(name, adapters)}")
    homes = {name: home for name, each in adapters.items() if (home := each.home(os.environ))}
    present = [n for n in homes if adapters[n].executable(os.environ) or homes[n].folder.is_dir()]
    if not wanted and not present:
        raise WipdeckError("no harness is installed; name one with --harness")
    return {name: homes[name] for name in wanted or present}


def _carry_out(steps: list[Step], request: Request) -> Response:
    changes = [step for step in steps if step.status != "same"]
    facts = [(each.after, digest(each.found), digest(each.wanted)) for each in changes]
    fingerprint = hashlib.sha256(msgspec.json.encode(facts)).hexdigest()
    differences, backup = [each.shown() for each in changes], ""
    if request.approved:
        if request.approved != fingerprint:
            raise Refused("a file changed after the diff was shown, so nothing was written; retry")
        if not request.force and (edited := [e.path for e in differences if e.status == "edited"]):
            raise Refused(hand_edit_refusal(edited))
        if request.action == "undo":  # its backup must last until all of it is restored
            for problem in filter(None, (each.problem for each in steps)):
                raise WipdeckError(problem)
        backup = _write([each for each in steps if each.status not in LEFT_ALONE], request)
    return Response(differences=differences, fingerprint=fingerprint, backup=backup)


def hand_edit_refusal(paths: list[str]) -> str:
    more = f" and {len(paths) - 1} more" * (len(paths) > 1)
    return (
        f"nothing was written: {paths[0]}{more} was edited by hand; copy the edit to the source, "
        "or overwrite it with --force"
    )


def _write(steps: list[Step], request: Request) -> str:
    """Returns the backup's folder. Cut off half way, this can be undone or run again."""
    changes = [step for step in steps if step.status != "same"]
    # An undo is not backed up, unless it overwrites a hand edit: then the next undo restores that.
    saved = [each for each in changes if request.action == "deploy" or each.status == "edited"]
    undone = last_backup_folder() if request.action == "undo" else None
    backup = str(back_up([(each.after, each.found) for each in saved])) if saved else ""
    for step in changes:
        write_slot(step.after.slot, step.found, step.wanted)
        own(step.after)
    with transaction():
        for step in steps:
            own(step.after)
    if undone:
        shutil.rmtree(undone, ignore_errors=True)
    return backup


def _on_host(name: str, request: Request) -> Response:
    """The request goes on standard input, where no other user of either machine can see it."""
    request = replace(request, bundle=replace(request.bundle, origins=[]))
    command = ssh_command(name, ["config", "receive", "--json"], options=["-T"])
    try:
        done = subprocess.run(command, input=msgspec.json.encode(request), capture_output=True)
    except FileNotFoundError:
        raise WipdeckError(NO_SSH) from None
    said = one_line(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    check_reached(name, done.returncode, said)
    if done.returncode:
        failure = Refused if done.returncode == Refused.exit_code else WipdeckError
        raise failure(f"on {name}: {said.removeprefix('wipdeck: ')}")
    try:  # a login script may have printed something first
        return msgspec.json.decode(done.stdout.strip().rpartition(b"\n")[2], type=Response)
    except msgspec.DecodeError:
        raise WipdeckError(f"{name} gave no usable answer; install this version there") from None


def import_into(
    folder: Path, harnesses: tuple[str, ...], host: str | None, *, write: bool = True
) -> tuple[list[tuple[str, str]], list[str]]:
    """Each item that is new to the folder, with the harness that had it; and notes."""
    added: dict[str, list[str]] = {}
    notes = []
    for found in perform(Request(action="find", harnesses=harnesses), host=host).found:
        for item in merge(found, folder, write=write):
            added.setdefault(item, []).append(found.harness)
        notes += [f"{found.harness}: {note}" for note in found.notes]
    if write and folder.is_dir():
        perform(Request(action="adopt", harnesses=harnesses, bundle=read_source(folder)), host=host)
        note_source(folder, host)
    return [(item, ", ".join(sources)) for item, sources in added.items()], notes
