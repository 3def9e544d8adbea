"""One request to the model, as a test wants to see it."""

import re
from dataclasses import dataclass, field

from state.types.sessions import Tokens
from tests.support.model_server.wire import Message

# What harnesses add under the user's name.
_INJECTED = re.compile(
    r"\s*(<(system[-_]|environment_context|turn_aborted|total_tokens)|# AGENTS\.md|\[Request inter)"
)
_ASKS_FOR_A_TITLE = re.compile(
    r"title generator|You name conversations|(generate|write)[^.\n]{0,60}\btitle\b|<title>",
    re.IGNORECASE,
)
_SESSION_HEADERS = ("x-claude-code-session-id", "thread-id", "x-session-id", "x-session-affinity")


@dataclass
class Request:
    harness: str
    headers: dict
    body: dict
    messages: list[Message]
    tools: list[str]
    schema: dict | None
    tokens: Tokens = field(default_factory=Tokens)  # as the reply gave them; none for a failure

    @property
    def model(self):
        return self.body["model"]

    @property
    def session(self):
        """The harness's id for the conversation. Oh My Pi sends none."""
        return next((self.headers[name] for name in _SESSION_HEADERS if name in self.headers), None)

    @property
    def text(self):
        """Everything that the model was given, instructions included."""
        return "\n".join(message.text for message in self.messages)

    @property
    def prompts(self):
        return [message.text for message in self.messages if is_prompt(message)]

    @property
    def prompt(self):
        """The prompt of the turn that this request belongs to."""
        return self.prompts[-1] if self.prompts else ""

    @property
    def results(self):
        return [message.text for message in self.messages if message.role == "tool"]

    @property
    def is_side_call(self):
        """Whether the harness asks for itself, for a title, rather than for the conversation."""
        if self.schema:  # ours all have a list
            return all(each.get("type") != "array" for each in self.schema["properties"].values())
        return not self.tools and bool(_ASKS_FOR_A_TITLE.search(self.text))


def is_prompt(message):
    return message.role == "user" and bool(message.text) and not _INJECTED.match(message.text)
