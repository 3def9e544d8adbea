"""What a test can have the model do, whichever harness asks."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.support.waiting import wait_until


@dataclass
class Say:
    """Reply with a text, or with what a function makes of the Request."""

    text: str | Callable


@dataclass
class Write:
    """Create a file."""

    path: str
    content: str


@dataclass
class Edit:
    """Replace one whole line of a file."""

    path: str
    old: str
    new: str


@dataclass
class Shell:
    command: str


@dataclass
class Spawn:
    """Start a subagent, whose prompt is matched against the scripts like any other."""

    prompt: str
    title: str = "child"
    background: bool = False


@dataclass
class Mcp:
    tool: str
    arguments: dict = field(default_factory=dict)
    server: str = "wipdeck"


@dataclass
class Ask:
    """Put a question to the user, with the choices Red and Blue."""

    question: str


@dataclass
class Call:
    """Call a tool by the harness's own name for it. Text as `arguments` makes a free-form call."""

    name: str
    arguments: dict | str
    namespace: str | None = None


@dataclass
class Fail:
    """Answer with an HTTP error, as often as the harness tries. No harness retries a 400."""

    status: int = 400


class Hold:
    """Keep the turn open until `release`."""

    def __init__(self):
        self.reached = threading.Event()
        self.released = threading.Event()

    def wait_reached(self, timeout=60):
        wait_until(self.reached.is_set, timeout)

    def release(self):
        self.released.set()
