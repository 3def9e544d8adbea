"""Writing, listing and sending comments."""

from collections.abc import Callable
from functools import partial

from flows import comments
from state.types.diff import Comment, Part, Review
from state.types.text import counted
from state.types.workspace import Seat
from tui.dialogs import Area, Choice, Choose, Confirm, Form, Menu, Option
from tui.views.diff.reading import Reading
from widgets import palette

QUOTED_LINES = 4
QUOTED_CHARACTERS = 68


def add(view: Reading, review: Review, part: Part) -> None:
    code = [line.sign + line.text for line in part.lines or () if line.sign != "@"]
    form = Form(
        f"Comment on {part.file.path}",
        [Area("text", "Comment", required=True)],
        note=_quoted(code),
        submit=lambda values: comments.add_comment(review, part, values["text"]),
    )
    view.ask(form, lambda _: view.read())


def edit(view: Reading, comment: Comment) -> None:
    project = view.project
    form = Form(
        f"Comment on {comment.path}",
        [Area("text", "Comment", comment.text, required=True)],
        note=_quoted(comment.code.split("\n")),
        submit=lambda values: comments.edit_comment(project, comment, values["text"]),
    )
    view.ask(form, lambda _: view.read())


def _quoted(code: list[str]) -> str:
    shown = [line.rstrip()[:QUOTED_CHARACTERS] for line in code[:QUOTED_LINES]]
    return "\n".join(shown + ["…"] * (len(code) > QUOTED_LINES))


def delete(view: Reading, *chosen: Comment) -> None:
    """One that was never sent exists nowhere else, so that is asked first."""

    def go(_: object = None) -> None:
        view.job(partial(comments.delete_comments, view.project, chosen), lambda _: view.read())

    if unsent := [each.text for each in chosen if not each.sent_to]:
        view.ask(Confirm("Delete this unsent comment?", unsent[0], yes="Delete"), go)
    else:
        go()


def send(view: Reading, seat: Seat | None = None) -> None:
    def sent(outcome: comments.Sent) -> None:
        view.read()
        if outcome.counts:
            parts = [f"{counted(n, 'comment')} to {name}" for name, n in outcome.counts.items()]
            view.toast(f"Sending {', '.join(parts)}")
        if outcome.homeless:
            title = f"Who gets {counted(outcome.homeless, 'comment')} with no known writer?"
            to_a_pane = partial(view.shell.choose_pane, title, partial(send, view))
            view.shell.act("runs.offer_comments", view.review and view.review.checkout, to_a_pane)

    view.job(partial(comments.send_comments, view.project, seat.member if seat else None), sent)


def show_list(view: Reading) -> None:
    def offer(found: list[Comment]) -> None:
        sent = tuple(each for each in found if each.sent_to)
        choices = [_choice(each) for each in found]
        choices += [Choice(f"Clear {counted(len(sent), 'sent comment')}", (sent, True))] * bool(
            sent
        )
        empty = f" No comments. Press {view.key_for('comment')} on a line."
        view.ask(Choose("Comments", choices, empty=empty), chose)

    def chose(answer: tuple[tuple[Comment, ...], bool]) -> None:
        chosen, clearing = answer
        if clearing:
            delete(view, *chosen)
        elif view.page.go_to_comment(chosen[0]):
            view.action_to_page()
        else:
            _out_of_sight(view, chosen[0])

    view.job(partial(comments.COMMENTS.all, view.project.key), offer)


def _choice(comment: Comment) -> Choice[tuple[tuple[Comment, ...], bool]]:
    mark = ("✓", palette.MUTED) if comment.sent_to else ("✎", palette.WARNING)
    return Choice(comment.text, ((comment,), False), comment.path, mark)


def _out_of_sight(view: Reading, comment: Comment) -> None:
    options: list[Option[Callable[[Reading, Comment], None]]] = [
        Option("e", "Edit", edit),
        Option("d", "Delete", delete),
    ]
    menu = Menu(f"{comment.path} is not in this scope", comment.text, options)
    view.ask(menu, lambda action: action(view, comment))
