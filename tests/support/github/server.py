"""The transport of the fake GitHub: operations, routes, a log and failures to order."""

import json
import re
import socketserver
import tempfile
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple

HOST = "github.localhost"
REPOSITORY = "acme/shop"
USER = "dev"

_OPERATION = re.compile(r"\b(?:query|mutation) +(\w+)")


class GraphQLError(Exception):
    def __init__(self, message, kind="UNPROCESSABLE"):
        super().__init__(message)
        self.kind = kind


class Request(NamedTuple):
    name: str  # the operation, or `METHOD path`
    variables: dict  # or the body of a REST call
    query: str = ""


class Failure(NamedTuple):
    status: int
    message: str
    after: bool


class Server:
    def __init__(self):
        self.log = []
        self._operations = [self]
        self._routes = []
        self._failures = defaultdict(list)
        self._lock = threading.Lock()
        # Under /tmp, since a socket's path is limited to about 100 bytes.
        self._folder = tempfile.TemporaryDirectory(dir="/tmp")
        self.socket_path = f"{self._folder.name}/github"
        self._server = socketserver.ThreadingUnixStreamServer(self.socket_path, _Handler)
        self._server.daemon_threads, self._server.fake = True, self
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, operations):
        """`operations.Name(variables)` gives the `data` of that operation. The newest wins."""
        self._operations.insert(0, operations)

    def route(self, pattern, reply):
        """`reply(body, *groups)` gives JSON data or text for a REST call such as `GET /user`."""
        self._routes.append((re.compile(pattern), reply))

    def fail(self, name, status=502, message="Bad Gateway", *, after=False, times=1):
        """Fail the next calls of that name; with `after`, once they have taken effect."""
        self._failures[name] += [Failure(status, message, after)] * times

    def calls(self, name):
        return [request.variables for request in self.log if request.name == name]

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        self._folder.cleanup()

    def UserCurrent(self, variables):
        return {"viewer": {"login": USER}}

    def respond(self, request):
        with self._lock:
            self.log.append(request)
            failures = self._failures[request.name]
            failure = failures.pop(0) if failures else None
            if failure is None or failure.after:
                reply = self._graphql(request) if request.query else self._rest(request)
            return (failure.status, {"message": failure.message}) if failure else reply

    def _graphql(self, request):
        for operations in self._operations:
            if operation := getattr(operations, request.name, None):
                try:
                    return 200, {"data": operation(request.variables)}
                except GraphQLError as error:
                    return 200, {"errors": [{"type": error.kind, "message": str(error)}]}
        return 501, {"message": f"the fake has no operation {request.name}"}

    def _rest(self, request):
        for pattern, reply in self._routes:
            if found := pattern.fullmatch(request.name):
                return 200, reply(request.variables, *found.groups())
        return 404, {"message": f"the fake has no route {request.name}"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        if self.path == "/graphql":
            name = _OPERATION.search(body["query"])
            request = Request(name[1] if name else "", body.get("variables") or {}, body["query"])
        else:
            request = Request(f"{self.command} {self.path}", body)
        status, reply = self.server.fake.respond(request)
        content = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header(
            "Content-Type", "text/plain" if isinstance(reply, str) else "application/json"
        )
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, *arguments):
        pass
