"""Tickets as Markdown files in one folder. A ticket's id is its file's name."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from state.errors import WipdeckError
from state.files import read_text, write_atomic
from state.plans.location import inside
from state.trackers.ticket import parse_ticket, with_field
from state.trackers.tracker import Tracker, closing_note
from state.types.project import Project
from state.types.trackers import Item, NewItem
from state.wip.ids import id_for_title

_NUMBER = re.compile(r"(?i)(?:(?:ticket|task|issue)[ -]*)?#?0*(\d{1,9})(?:[-_ .:]|$)")


class MarkdownTracker(Tracker):
    id = "markdown"
    label = "Tickets"

    def __init__(self, project: Project, folder: Path, within: Path) -> None:
        """No link is followed out of `within`."""
        super().__init__(project)
        self._folder, self._within = folder, within

    def items(self) -> list[Item]:
        items = [self._read(path) for path in self._files()]
        names = _names(items)
        return [
            replace(
                item,
                parent=item.parent and _named(names, item.parent),
                blockers=tuple(dict.fromkeys(_named(names, each) for each in item.blockers)),
            )
            for item in items
        ]

    def show(self, item_id: str) -> Item:
        items = self.items()
        wanted = _named(_names(items), item_id.strip())
        return next((each for each in items if each.id == wanted), None) or super().show(item_id)

    def folders(self) -> list[Path]:
        return [self._folder]

    def _create(self, new: NewItem) -> str:
        number = max((_number(path.stem) or 0 for path in self._files()), default=0) + 1
        name = f"{number:03}-{id_for_title(new.title) or 'ticket'}"
        text = f"---\nstatus: open\n---\n\n# {new.title}\n\n{new.body}\n"
        write_atomic(
            self._inside(self._folder / f"{name}.md"), _linked(text, new.parent, new.blockers)
        )
        return name

    def _link(self, item: Item, parent: str | None, blockers: Sequence[str]) -> None:
        self._write(item, _linked(self._text(item), parent, [*item.blockers, *blockers]))

    def _claim(self, item: Item) -> None:
        self._write(item, with_field(self._text(item), "status", "in-progress"))

    def _close(self, item: Item, result: str, commit: str | None) -> None:
        text = with_field(self._text(item), "status", "closed").rstrip()
        self._write(item, f"{text}\n\n## Result\n\n{closing_note(result, commit)}\n")

    def _files(self) -> list[Path]:
        files = (each for each in self._inside(self._folder).glob("[!.]*.[mM][dD]"))
        tickets = [each for each in files if each.stem.lower() != "readme"]
        return sorted(tickets, key=lambda path: (_number(path.stem) or 0, path.name))

    def _read(self, path: Path) -> Item:
        try:
            return parse_ticket(path, read_text(self._inside(path)))
        except (OSError, WipdeckError) as error:
            why = f"cannot read it: {error.strerror}" if isinstance(error, OSError) else str(error)
            return Item(id=path.stem, title="", body=why, state="broken", location=str(path))

    def _text(self, item: Item) -> str:
        return read_text(self._inside(Path(item.location)))

    def _write(self, item: Item, text: str) -> None:
        write_atomic(self._inside(Path(item.location)).resolve(), text)

    def _inside(self, path: Path) -> Path:
        return inside(self._within, path)


def _linked(text: str, parent: str | None, blockers: Sequence[str]) -> str:
    """Links are written as a vault's editor follows them."""
    if parent:
        text = with_field(text, "parent", f'"[[{parent}]]"')
    links = ", ".join(f'"[[{each}]]"' for each in blockers)
    return with_field(text, "blocked_by", f"[{links}]") if blockers else text


def _number(name: str) -> int | None:
    return int(found[1]) if (found := _NUMBER.match(name)) else None


def _names(items: list[Item]) -> dict[str | int, list[str]]:
    """The tickets that each file name, number and title could mean."""
    names: dict[str | int, list[str]] = {}
    for item in items:
        for name in {item.id.casefold(), _number(item.id), item.title.casefold()}:
            if name is not None:
                names.setdefault(name, []).append(item.id)
    return names


def _named(names: dict[str | int, list[str]], reference: str) -> str:
    """The one ticket that is meant, else the reference as it is."""
    for name in (reference.casefold(), _number(reference)):
        if name is not None and len(names.get(name, ())) == 1:
            return names[name][0]
    return reference
