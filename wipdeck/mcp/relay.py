"""Running the SDK's server as a child: started by a request, and let go once it has been idle."""

import subprocess
import threading
from contextlib import suppress

from flows.agent_tools import NO_WORKFLOW_FLAG
from harness.process import python_module
from wipdeck.mcp.wire import Json, decode, encode, request_id, to_client

IDLE_SECONDS = 300.0
LEAVING_SECONDS = 30.0
INTERNAL_ERROR = -32603


class Relay:
    def __init__(self, workflow: bool) -> None:
        flags = [] if workflow else [NO_WORKFLOW_FLAG]
        self._command = python_module("wipdeck.mcp.server", *flags)
        self._server: _Server | None = None

    def forward(self, line: bytes, message: Json, handshake: Json | None) -> None:
        """Pass a line on. A new server is first given the client's `initialize` again."""
        if self._server and self._server.take(line, message):
            return
        if "id" in message or "method" not in message:  # no notification is worth a start
            self._server = _Server(self._command, handshake)
            if not self._server.take(line, message):
                _fail(request_id(message))

    def finish(self) -> None:
        if self._server:
            self._server.finish()


class _Server:
    def __init__(self, command: list[str], handshake: Json | None) -> None:
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self._changed = threading.Condition()
        self._unanswered: set[int | str] = set()
        self._is_open = True
        if handshake is not None:
            self._write(encode(id="again", method="initialize", params=handshake))
            self._output.readline()
            self._write(encode(method="notifications/initialized"))
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        threading.Thread(target=self._close_when_idle, daemon=True).start()

    def take(self, line: bytes, message: Json) -> bool:
        """False if this server has gone."""
        params = message.get("params")
        with self._changed:
            if not self._is_open:
                return False
            if message.get("method") == "notifications/cancelled" and isinstance(params, dict):
                self._unanswered -= {request_id(params, "requestId")}
            elif "method" in message and (asked := request_id(message)) is not None:
                self._unanswered.add(asked)
            self._changed.notify_all()
        self._write(line.rstrip() + b"\n")
        return True

    def finish(self) -> None:
        """Let the calls under way end, since the SDK would drop their answers."""
        with self._changed:
            self._changed.wait_for(lambda: not self._unanswered, LEAVING_SECONDS)
            self._close()
        self._reader.join(LEAVING_SECONDS)
        self._process.kill()

    def _write(self, line: bytes) -> None:
        with suppress(BrokenPipeError, ValueError):  # it has gone, and `_read` says so
            self._input.write(line)
            self._input.flush()

    def _read(self) -> None:
        with suppress(BrokenPipeError):
            for line in self._output:
                to_client(line)
                with self._changed:
                    self._unanswered -= {request_id(decode(line))}
                    self._changed.notify_all()
        with self._changed:
            self._close()
            while self._unanswered:
                _fail(self._unanswered.pop())
        self._process.wait()

    def _close_when_idle(self) -> None:
        with self._changed:
            while self._is_open:
                woken = self._changed.wait(None if self._unanswered else IDLE_SECONDS)
                if not (woken or self._unanswered):
                    self._close()

    def _close(self) -> None:
        self._is_open = False
        self._changed.notify_all()
        with suppress(BrokenPipeError):
            self._input.close()


def _fail(asked: int | str | None) -> None:
    said = "wipdeck's server ended during this call; check whether it took effect, then try again"
    with suppress(BrokenPipeError):
        to_client(encode(id=asked, error={"code": INTERNAL_ERROR, "message": said}))
