"""Starting, answering and stopping runs. Each then goes on in a pane of the host."""

from asyncio import to_thread
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from flows.runs import MODULES, control, flow_named, hosted, journal
from flows.runs.lineup import Introduction, introduction
from flows.runs.requests import RequestField, request_fields
from flows.sessions import find_session
from flows.team.presets import save_preset
from state.errors import Refused, WipdeckError
from state.files import read_text, write_atomic
from state.types.runs import Decision, Limits, Query, RunRecord
from state.types.text import counted, money
from state.types.workspace import RoleCall
from tui.dialogs import (
    Area,
    Choice,
    Choose,
    Confirm,
    Form,
    Line,
    Menu,
    Option,
    Pick,
    TextEditor,
    Tick,
)
from tui.dialogs.fields import Field
from tui.part import Part
from widgets.figures import age

RUNS = "runs"
SHORT_QUESTION = 560
_LIMITS = {"max-cost": "dollars", "max-minutes": "minutes"}

Step = Option[Callable[[], object]]


# Starting


async def start_flow(part: Part, about: Mapping[str, str] | None = None) -> None:
    """`about` fills in fields, and leaves only the flows that have one of them."""
    seat, given = part.shell.seat, dict(about or {})
    if seat and not Path(seat.member.directory).is_relative_to(part.project.checkout):
        given["author"] = seat.member.name  # or a review would look at the other checkout

    def fits(flow: str) -> bool:
        return not about or any(field.name in about for field in request_fields(flow))

    def choices() -> list[Choice[str]]:
        described = {name: flow_named(name).description for name in MODULES if fits(name)}
        width = max(map(len, described))
        return [
            Choice(f"{name:<{width}}  {text.partition('. ')[0]}", name, about=text)
            for name, text in described.items()
        ]

    part.ask(Choose("Start a flow", await to_thread(choices)), partial(_introduce, part, given))


async def _introduce(part: Part, given: Mapping[str, str], flow: str) -> None:
    if first := await to_thread(introduction, part.project):
        part.ask(
            _lineup(part, first, partial(_ask_request, part, flow, given)), lambda chosen: chosen()
        )
    else:
        _ask_request(part, flow, given)


def _lineup(part: Part, first: Introduction, go_on: Callable[[], None]) -> Menu[Any]:
    save = partial(part.job, partial(save_preset, part.project, first.preset), lambda _: go_on())
    options: list[Step] = [Option("g", "Go on", go_on)]
    options += [Option("s", "Save as a preset", save, "in your config")] * bool(first.preset)
    return Menu("The roles get these models", first.text, options)


def _ask_request(part: Part, flow: str, given: Mapping[str, str]) -> None:
    project = part.project

    def start(values: dict[str, Any]) -> RunRecord:
        request = {name: value for name, value in values.items() if name not in _LIMITS}
        return hosted.start_in_pane(project, flow, request, _limits(values))

    asked = (
        each._replace(default=given.get(each.name, each.default)) for each in request_fields(flow)
    )
    fields = [*map(_field, asked), *_limit_fields(Limits())]
    form = Form(flow, fields, note=flow_named(flow).description, submit=start)
    part.ask(form, partial(_show, part))


def _field(field: RequestField) -> Field:
    name, label = field.name, field.name.replace("_", " ").capitalize()
    default = field.default
    if field.kind == "flag":
        return Tick(name, field.description, bool(default), label=label)
    if field.kind == "choice":
        options = [""] * (default is None and not field.required) + list(field.choices)
        return Pick(name, label, options, str(default))
    value = "\n".join(default) if isinstance(default, tuple) else str(default or "")
    entry = Area if field.kind in ("lines", "list") else Line
    return entry(name, label, value, hint=field.description, required=field.required)


def _limit_fields(limits: Limits) -> list[Field]:
    values = ("" if each is None else f"{each:g}" for each in (limits.dollars, limits.minutes))
    return [
        Line(key, key.replace("-", " ").capitalize(), value, hint=f"It pauses at this many {unit}")
        for (key, unit), value in zip(_LIMITS.items(), values, strict=True)
    ]


def _limits(values: dict[str, Any]) -> Limits:
    try:
        return Limits(*(float(values[k].removeprefix("$")) if values[k] else None for k in _LIMITS))
    except ValueError:
        raise WipdeckError("a limit is a number, such as 2.5") from None


def _show(part: Part, run: RunRecord) -> None:
    part.shell.open_view(RUNS, run.id)


# Answering


def offer_answers(part: Part, run: RunRecord) -> None:
    query = _query(run)
    options: list[Step] = [
        Option("w", "Let it wait", lambda: None),
        Option("a", _label(query.approve), partial(approve, part, run)),
        Option("c", _label(query.changes), partial(ask_for_changes, part, run)),
    ]
    for number, (text, label) in enumerate(query.shortcuts.items(), 1):
        send = partial(_answer, part, run, Decision(False, text))
        options.append(Option(str(number), _label(label), send))
    options += [Option("d", "See the diff", partial(show_diff, part, run))] * bool(query.diff_in)
    options += [Option("e", "Edit", partial(edit_file, part, run))] * bool(query.file)
    part.ask(Menu(query.title, "", options), lambda chosen: chosen())


def approve(part: Part, run: RunRecord) -> None:
    def send(_: object = None) -> None:
        _answer(part, run, Decision(True))

    def counted_comments(count: int) -> None:
        text = f"The change has {counted(count, 'unsent comment')}, which only `changes` sends."
        part.ask(Confirm("Approve all the same?", text, danger=True), send) if count else send()

    part.job(lambda: len(control.unsent_comments(run)), counted_comments)


def ask_for_changes(part: Part, run: RunRecord) -> None:
    query = _query(run)

    # The form covers the question, so a short one is repeated in it.
    is_short = len(query.body) < SHORT_QUESTION and query.body.count("\n") < SHORT_QUESTION // 80
    words = query.body.replace("**", "")
    asked = words if is_short and query.body and not query.diff_in else query.title

    def send(values: dict[str, Any]) -> RunRecord:
        return _carry_on(run, Decision(False, values["text"]))

    def ask(count: int) -> None:
        along = f"\nWith {counted(count, 'line comment')} from the Diff view." * bool(count)
        text = Area("text", "Text", required=query.needs_text and not count)
        form = Form(_label(query.changes), [text], note=asked + along, submit=send)
        part.ask(form, partial(_show, part))

    part.job(lambda: len(control.unsent_comments(run)), ask)


def offer_comments(part: Part, checkout: str, otherwise: Callable[[], object]) -> None:
    """Comments on a change that a run asks about go to that run."""

    def asking() -> list[RunRecord]:
        runs = journal.runs_of(part.project.key)
        return [run for run in runs if run.query and run.query.diff_in == checkout]

    part.job(asking, lambda runs: ask_for_changes(part, runs[-1]) if runs else otherwise())


def show_diff(part: Part, run: RunRecord) -> None:
    part.shell.open_view("diff", f"uncommitted:{_query(run).diff_in}")


def edit_file(part: Part, run: RunRecord) -> None:
    path = Path(_query(run).file)

    def edit(text: str) -> None:
        editor = TextEditor(path.name, text, submit=partial(write_atomic, path))
        part.ask(editor, lambda _: _show(part, run))

    part.job(partial(read_text, path), edit)


def _answer(part: Part, run: RunRecord, decision: Decision) -> None:
    part.job(partial(_carry_on, run, decision), partial(_show, part))


def _carry_on(run: RunRecord, decision: Decision) -> RunRecord:
    run = control.answer(run, decision)
    hosted.drive_in_pane(run)
    return run


def _query(run: RunRecord) -> Query:
    if run.query is None:
        raise Refused(f"run {run.id} asks nothing")
    return run.query


def _label(text: str) -> str:
    return text[:1].upper() + text[1:]


# Stopping and going on


def resume(part: Part, run: RunRecord) -> None:
    def raise_limits(values: dict[str, Any]) -> None:
        hosted.drive_in_pane(journal.change_run(run, limits=_limits(values)))

    if run.status == "paused" and run.note:
        note = f"{_label(run.note)}. A blank limit is none."
        part.ask(Form("Resume", _limit_fields(run.limits), note=note, submit=raise_limits))
    else:
        part.job(partial(hosted.drive_in_pane, run))


def pause(part: Part, run: RunRecord) -> None:
    said = "It pauses after the step under way."
    part.job(partial(control.halt, run, "paused"), lambda _: part.toast(said))


def cancel(part: Part, run: RunRecord) -> None:
    text = "It cannot be resumed. Its edits and commits stay as they are."
    question = Confirm(f"Cancel {run.flow} {run.id}?", text, yes="Cancel it", danger=True)
    part.ask(question, lambda _: part.job(partial(hosted.cancel_run, run)))


def offer_sessions(part: Part, run: RunRecord) -> None:
    def offer(calls: list[RoleCall]) -> None:
        firsts = {call.session_id: call for call in reversed(calls) if call.session_id}
        choices = [
            Choice(
                f"{call.role}: {call.title}",
                session,
                "  ".join(filter(None, [call.model, money(call.cost), age(call.started_at)])),
            )
            for session, call in firsts.items()
        ]
        empty = " No call of this run has left a session."
        part.ask(Choose("Open a session", choices, empty=empty), open_session)

    def open_session(session: str) -> None:
        part.job(partial(find_session, part.project, session), part.shell.pick_up)

    part.job(partial(journal.calls_in, run), offer)
