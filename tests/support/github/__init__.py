"""A fake GitHub on a Unix socket, for the real `gh`.

    def test_it(github):
        github.issues.add("Crash on start")
        github.fail("IssueCreate", after=True)   # takes effect, but the reply is lost
        ...
        assert github.calls("IssueClose") == []

GraphQL is answered by operation name, and REST by path. To add more, give `server.answer` an
object with a method for each operation, or `server.route` a pattern and a function.
"""

import pytest

from tests.support.github.issues import Issues
from tests.support.github.pulls import Pulls
from tests.support.github.server import HOST, REPOSITORY, GraphQLError, Server
from tests.support.trackers import link_tool

__all__ = ["HOST", "REPOSITORY", "GitHub", "GraphQLError", "connect", "github"]


class GitHub(Server):
    def __init__(self):
        super().__init__()
        self.issues = Issues()
        self.pulls = Pulls(self, self.issues)
        self.answer(self.issues)
        self.answer(self.pulls)


def connect(sandbox):
    """A new fake, with `gh` on the sandbox's PATH and pointed at it."""
    link_tool(sandbox, "gh")
    fake = GitHub()
    config = sandbox.home / ".config/gh"
    config.mkdir(parents=True)
    (config / "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {fake.socket_path}\n')
    sandbox.env |= {
        "GH_HOST": HOST,
        "GH_REPO": REPOSITORY,
        "GH_TOKEN": "dummy-token",
        "GH_TELEMETRY": "0",
        "GH_NO_UPDATE_NOTIFIER": "1",
    }
    return fake


@pytest.fixture
def github(sandbox, monkeypatch):
    """As `connect`, for this process too."""
    fake = connect(sandbox)
    for name, value in sandbox.env.items():
        monkeypatch.setenv(name, value)
    yield fake
    fake.close()
