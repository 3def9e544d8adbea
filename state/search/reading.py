"""Reading a backlog of changed documents into the index."""

import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from state.errors import WipdeckError
from state.search.database import checkpoint
from state.search.origins import Sessions, described
from state.search.updating import Backlog, Report
from state.search.writing import Change, Writer
from state.stores.database import Busy
from state.types.search import Progress

# Batches start small, so that the first results come early and both threads soon have work.
FIRST_BATCH_CHARACTERS = 500_000
BATCH_CHARACTERS = 32_000_000
BATCH_DOCUMENTS = 500
# They end small too, since no work overlaps the wait for the last one to reach the disk.
LAST_BATCH_SHARE = 0.1
# The log starts over only after a checkpoint between two batches, which is due after this much.
LOG_CHARACTERS = 100_000_000
CACHE_PAGES = 2_500  # a batch's text, which is read back to be indexed


class Reading:
    """One thread reads the next batch, one has SQLite index the last, one waits for the disk."""

    def __init__(
        self,
        index: sqlite3.Connection,
        backlogs: list[Backlog],
        problems: list[str],
        report: Report | None,
    ) -> None:
        self._index, self._backlogs, self._problems = index, backlogs, problems
        self._report = report or (lambda _: None)
        self._total = sum(len(each.changed) for each in backlogs)
        self._room = FIRST_BATCH_CHARACTERS
        self._logged = 0
        self._failed: set[str] = set()

    def run(self) -> list[Backlog]:
        """The backlogs, with no version for those that are not done whole."""
        writer, done = Writer(self._index), 0
        self._report(Progress(0, self._total))
        for backlog in self._backlogs:
            # Were this update cut short, the old version would vouch for a mixed state.
            self._index.execute("DELETE FROM origins WHERE name = ?", (backlog.origin.name,))
            writer.save(backlog.origin, [Change(key) for key in backlog.gone])
            self._list_first(writer, backlog)
        self._index.execute("PRAGMA wal_autocheckpoint = 0")
        self._index.execute(f"PRAGMA cache_size = {CACHE_PAGES}")
        with ThreadPoolExecutor(1) as disk, ThreadPoolExecutor(1) as thread:
            committed = thread.submit(lambda: None)
            for backlog in self._backlogs:
                for batch in self._batches(backlog):
                    committed.result()
                    self._report(Progress(done, self._total))
                    writer.begin(backlog.origin, batch)
                    size = sum(each.document.size for each in batch if each.document)
                    committed = thread.submit(self._finish, writer, size, disk)
                    done += len(batch)
            committed.result()
        checkpoint()
        return [
            each._replace(version=None) if each.origin.name in self._failed else each
            for each in self._backlogs
        ]

    def _finish(self, writer: Writer, size: int, disk: ThreadPoolExecutor) -> None:
        """No checkpoint overlaps a batch that starts the log over: older SQLites race there."""
        earlier = disk.submit(checkpoint if self._logged else lambda: None)
        writer.index_words()
        earlier.result()
        writer.commit()
        self._logged += size
        if self._logged >= LOG_CHARACTERS:
            checkpoint()
            self._logged = 0

    def _list_first(self, writer: Writer, backlog: Backlog) -> None:
        """Where summaries are quick, a large store's sessions are listed long before its text."""
        origin, stamps = backlog.origin, backlog.changed
        many = len(stamps) > BATCH_DOCUMENTS
        if not (many and isinstance(origin, Sessions) and origin.store.has_quick_summaries):
            return
        keys = list(stamps)[::-1]
        for start in range(0, len(keys), BATCH_DOCUMENTS):
            try:
                found = origin.store.summaries(keys[start : start + BATCH_DOCUMENTS], [])
            except WipdeckError:
                return  # reading their text names the cause
            writer.save(origin, [Change(s.id, stamps[s.id], described(s)) for s in found])
            self._report(Progress(0, self._total))

    def _batches(self, backlog: Backlog) -> Iterator[list[Change]]:
        batch, size, tail = [], 0, int(len(backlog.changed) * (1 - LAST_BATCH_SHARE))
        for number, (key, stamp) in enumerate(backlog.changed.items()):
            try:
                document = backlog.origin.read(key)
            except WipdeckError as error:
                self._problems.append(str(error))
                self._failed.add(backlog.origin.name)
                if isinstance(error, Busy):
                    break
                continue
            batch.append(Change(key, stamp, document))
            size += document.size
            room = FIRST_BATCH_CHARACTERS if number == tail else self._room
            if size >= room or len(batch) >= BATCH_DOCUMENTS:
                yield batch
                batch, size, self._room = [], 0, min(2 * self._room, BATCH_CHARACTERS)
        if batch:
            yield batch
