"""The server: which step of which script a request is at, and the log of all requests."""

import contextlib
import itertools
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from state.types.sessions import Tokens
from tests.support.model_server.dialects import DIALECTS
from tests.support.model_server.log import Request, is_prompt
from tests.support.model_server.steps import Call, Fail, Hold, Say
from tests.support.model_server.wire import FORMATS, Answer
from tests.support.waiting import wait_until

DEFAULT_REPLY = "Done."
TITLE = "Scripted title"


class ModelServer:
    def __init__(self):
        self.log = []  # every request, side calls included
        self._scripts = []
        self._after_call = {}  # call id -> the steps that follow its result
        self._serials = itertools.count(time.time_ns() // 1000)
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.model = self
        threading.Thread(target=self._http.serve_forever, args=[0.05], daemon=True).start()

    def url(self, harness):
        return f"http://127.0.0.1:{self._http.server_port}/{harness}"

    def on(self, trigger, *steps):
        """Follow `steps` in every turn whose prompt contains `trigger`."""
        self._scripts.append((trigger, steps))

    def requests(self, containing=""):
        """The requests, side calls aside, of turns whose prompt contains this text."""
        return [each for each in self.log if not each.is_side_call and containing in each.prompt]

    def wait_for(self, containing, timeout=60):
        """The newest request of a turn whose prompt contains this text, once there is one."""
        prompts = lambda: str([each.prompt[:200] for each in self.log])  # noqa: E731
        return wait_until(lambda: self.requests(containing), timeout, prompts)[-1]

    def times_received(self, text, conversation=""):
        """How many prompts of one conversation held `text`, at most.

        `conversation` narrows it to those with that session id, or with that text in a prompt.
        """
        counts = (sum(text in p for p in each.prompts) for each in self._within(conversation))
        return max(counts, default=0)

    def tokens(self, conversation="", *, turn="", side_calls=False):
        """The tokens served to a conversation, or only in turns whose prompt contains `turn`."""
        served = [e.tokens for e in self._within(conversation, side_calls) if turn in e.prompt]
        return Tokens(*(sum(getattr(e, name) for e in served) for name in Tokens.__struct_fields__))

    def close(self):
        for step in (step for _, steps in self._scripts for step in steps):
            if isinstance(step, Hold):
                step.release()
        self._http.shutdown()
        self._http.server_close()

    def _within(self, conversation, side_calls=False):
        return [
            each
            for each in (self.log if side_calls else self.requests())
            if each.session == conversation or any(conversation in p for p in each.prompts)
        ]

    def answer(self, request):
        """An Answer or a Fail. Blocks while the script holds."""
        self.log.append(request)
        serial, said, call = next(self._serials), [], None
        steps = [Say(_side_reply(request))] if request.is_side_call else self._steps_left(request)
        while steps and not call:
            match steps.pop(0):
                case Fail() as failure:
                    return failure
                case Hold() as hold:
                    hold.reached.set()
                    hold.released.wait()
                case Say(text):
                    said.append(text(request) if callable(text) else text)
                case step:
                    call = step(request.results[-1]) if callable(step) else step
        text = "\n".join(said) or ("" if call else _default_reply(request))
        if not call and "yield" in request.tools and not self._has_yielded(request):
            call, steps = Call("yield", {"data": {"answer": text}}), None  # how OMP's children end
        # Uneven figures, so that a call counted twice or left out shows in any total.
        size = len(self.log)
        request.tokens = Tokens(input=100 + 7 * size, output=20 + size, cache_read=300 + 3 * size)
        answer = Answer(serial, request.model, text, call, request.tokens)
        self._after_call[answer.call_id] = steps
        return answer

    def _has_yielded(self, request):
        return self._after_call.get(request.messages[-1].call_id, []) is None

    def _steps_left(self, request):
        for message in reversed(request.messages):
            if message.role == "tool":
                return list(self._after_call.get(message.call_id) or [])
            if is_prompt(message):
                break
        matching = (steps for trigger, steps in self._scripts[::-1] if trigger in request.prompt)
        dialect = DIALECTS[request.harness]
        return [call for step in next(matching, ()) for call in dialect(step) or [step]]


def _side_reply(request):
    if request.schema:
        return json.dumps(dict.fromkeys(request.schema["properties"], TITLE))
    return TITLE


def _default_reply(request):
    """OpenCode 2 refuses a compaction summary that lacks the headings of its template."""
    if "<template>" not in request.prompt:
        return DEFAULT_REPLY
    return "".join(f"{line}\n- None\n" for line in re.findall(r"(?m)^##+ .+", request.prompt))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(404, "application/json", "{}")

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        _, harness, *_, endpoint = self.path.partition("?")[0].split("/")
        if not (wire := FORMATS.get(endpoint)):
            return self.do_GET()
        headers = {name.lower(): value for name, value in self.headers.items()}
        parts = list(wire.messages(body)), wire.tools(body), wire.schema(body)
        answer = self.server.model.answer(Request(harness, headers, body, *parts))
        if isinstance(answer, Fail):
            error = {"type": "api_error", "message": f"scripted failure {answer.status}"}
            return self._send(answer.status, "application/json", json.dumps({"error": error}))
        return self._send(200, "text/event-stream", "".join(wire.stream(answer)))

    def _send(self, status, kind, text):
        with contextlib.suppress(OSError):  # an interrupted harness has hung up
            self.send_response(status)
            self.send_header("content-type", kind)
            self.send_header("content-length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
