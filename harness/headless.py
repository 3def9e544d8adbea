"""One call to a harness without a pane: a prompt in, a Reply out, within a deadline."""

import asyncio
import json
import os
import re
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from msgspec.structs import replace

from harness.adapter import Adapter, HeadlessLaunch, HeadlessRequest, Reply
from harness.attachments import checked_attachment
from harness.environment import pane_environment
from harness.host.processes import end_session
from harness.process import AGENT_MARK, PANE_VARIABLE
from harness.tether import INTERRUPT_SECONDS, tethered
from state.errors import WipdeckError
from state.paths import state_dir
from state.types.sessions import Session, Tokens
from state.types.text import one_line

MAX_OUTPUT_BYTES = 256 << 20
MAX_COMPLAINT_LENGTH = 400
_GLANCE_SECONDS = 0.1
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_FENCED = re.compile(r"(?s)```(?:json)?\s*(.*)```")


class _Stopped(Exception):
    """The call is ended from our side."""


def call(
    adapter: Adapter,
    request: HeadlessRequest,
    *,
    timeout: float,
    cancel: Event | None = None,
    watch: Callable[[str], None] = lambda news: None,
) -> Reply:
    """Blocks until the call is over. A failure is `Reply.error`; only bad input raises.

    `watch` gets each message of the model, and a line for each tool call, as they come.
    """
    request = _prepared(request)
    earlier = _stored(adapter, request, request.resume)
    reply = Reply()
    with TemporaryDirectory(dir=state_dir("calls")) as scratch:
        launch = adapter.headless(request, Path(scratch))
        process = _start(launch, request.directory, Path(scratch))
        try:
            with tethered(process):
                for lines in _lines(process, timeout, cancel):
                    for line in takewhile(lambda _: not reply.provider_trouble, lines):
                        adapter.read_output(line, reply)
                    if reply.provider_trouble:
                        break
                    if news := "\n".join(each.rstrip() for each in reply.news if each.strip()):
                        watch(news.replace(f" {request.directory}/", " "))
                    reply.news.clear()
            if process.returncode and not reply.error:
                adapter.read_failure(_complaint(adapter, process, Path(scratch)), reply)
        except TimeoutError:
            reply.error, reply.provider_trouble = f"no reply within {timeout:g} s", True
            reply.text, reply.timed_out = reply.prose or reply.text, True
        except _Stopped as cause:
            reply.error = str(cause)
        finally:
            _end(process)
        with Path(scratch, "stderr").open(errors="replace") as log:
            for line in log:
                adapter.read_log(line, reply)
    _add_usage(reply, earlier, _stored(adapter, request, reply.session_id))
    reply.model = reply.model or request.model or ""
    reply.requests = max(reply.requests, 1)
    if request.schema is not None and reply.data is None and (reply.timed_out or not reply.error):
        _read_json(reply)
    reply.error = one_line(reply.error)[:MAX_COMPLAINT_LENGTH]
    return reply


def _prepared(request: HeadlessRequest) -> HeadlessRequest:
    if not request.prompt.strip():
        raise WipdeckError("the prompt is empty")
    if not Path(request.directory).is_dir():
        raise WipdeckError(f"{request.directory} is not a folder")
    marks = {AGENT_MARK: request.env.get(PANE_VARIABLE) or "headless", "PWD": request.directory}
    files = tuple(checked_attachment(Path(request.directory, each)) for each in request.attachments)
    return replace(request, env=pane_environment(request.env) | marks, attachments=files)


def _start(launch: HeadlessLaunch, directory: str, scratch: Path) -> subprocess.Popen[bytes]:
    (scratch / "stdin").write_text(launch.stdin, encoding="utf-8", errors="replace")
    with (scratch / "stdin").open("rb") as stdin, (scratch / "stderr").open("wb") as stderr:
        try:
            return subprocess.Popen(
                launch.command,
                cwd=directory,
                env=launch.env,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=True,
            )
        except OSError as error:
            raise WipdeckError(f"{launch.command[0]} cannot be run: {error.strerror}") from None


def _lines(
    process: subprocess.Popen[bytes], timeout: float, cancel: Event | None
) -> Iterator[list[str]]:
    """Its output until it exits, though something that it started may hold the pipe open."""
    assert process.stdout
    deadline = time.monotonic() + timeout
    pending, size, has_exited = bytearray(), 0, False
    while True:
        if cancel and cancel.is_set():
            raise _Stopped("cancelled")
        if time.monotonic() > deadline:
            yield [pending.decode(errors="replace")]
            raise TimeoutError
        patience = 0 if has_exited else _GLANCE_SECONDS
        is_readable = select.select([process.stdout], [], [], patience)[0]
        data = os.read(process.stdout.fileno(), 1 << 16) if is_readable else b""
        if not data and has_exited:
            break
        if not data:
            with suppress(subprocess.TimeoutExpired):
                has_exited = process.wait(_GLANCE_SECONDS if is_readable else 0) is not None
        if (size := size + len(data)) > MAX_OUTPUT_BYTES:
            raise _Stopped(f"its output is over the limit of {MAX_OUTPUT_BYTES >> 20} MB")
        pending += data
        if b"\n" in data:
            *whole, pending = pending.split(b"\n")
            yield [line.decode(errors="replace") + "\n" for line in whole]
    yield [pending.decode(errors="replace")]


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=INTERRUPT_SECONDS)
    asyncio.run(end_session(process))
    if process.stdout:
        process.stdout.close()


def _complaint(adapter: Adapter, process: subprocess.Popen[bytes], scratch: Path) -> str:
    with (scratch / "stderr").open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_COMPLAINT_LENGTH * 3 // 4))
        said = _COLOUR.sub("", file.read().decode(errors="replace")).strip()
    return f"{adapter.title} exited with code {process.returncode}{': ' if said else ''}{said}"


def _stored(adapter: Adapter, request: HeadlessRequest, session_id: str | None) -> Session | None:
    store = adapter.store(request.env)
    with suppress(WipdeckError):  # the reply is worth having without its figures
        return store.summary(session_id) if store and session_id else None
    return None


def _add_usage(reply: Reply, earlier: Session | None, now: Session | None) -> None:
    """From the store, since what a harness prints includes a resumed session's past, or not."""
    if now:
        reply.model = now.model
        reply.tokens = now.tokens - (earlier.tokens if earlier else Tokens())
        if now.cost is not None and not now.unpriced:
            reply.cost = max(now.cost - ((earlier and earlier.cost) or 0), 0)


def _read_json(reply: Reply) -> None:
    """Prose is left for the caller to read, even if it quotes some JSON."""
    fenced = _FENCED.fullmatch(reply.text.strip())
    with suppress(ValueError, RecursionError):
        reply.data = json.loads(fenced[1] if fenced else reply.text)
