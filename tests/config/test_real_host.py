"""Deploying to another machine, through a real OpenSSH client and server."""

import pytest

from tests.config.support import SOURCE, homes_of, put, source_of
from tests.support.sandbox import Sandbox
from tests.support.sshd import Sshd

pytestmark = pytest.mark.real


def test_the_folder_here_goes_to_the_homes_there(sandbox):
    far = Sandbox(sandbox.folder / "far/away")
    put(far.home, {".claude/commands/far.md": "From afar\n"})
    put(source_of(sandbox), SOURCE | {"skills/knots/knot.png": b"\x89PNG\r\n\0\xff"})
    here, there = homes_of(sandbox), homes_of(far)
    link = Sshd(sandbox, far)

    def config(*words, code=0):
        return sandbox.run("config", *words, "--host", "box", code=code)

    try:
        assert "+Mind the otter." in config("deploy", "--yes").stdout
        assert homes_of(far)[".claude/skills/knots/knot.png"] == b"\x89PNG\r\n\0\xff"
        assert homes_of(sandbox) == here

        put(far.home, {".claude/commands/tidy.md": "By hand\n"})
        assert "edited by hand" in config("drift", code=1).stdout
        (far.home / ".claude/commands/tidy.md").unlink()
        config("deploy", "--undo", "--yes")
        assert homes_of(far) == there

        config("import")
        assert (source_of(sandbox) / "commands/far.md").read_text() == "From afar\n"
        far.configure("preest = 1")
        assert "did you mean `preset`" in config("check", code=1).stdout
        link.cut()
        assert "cannot reach box" in config("drift", code=2).stderr
    finally:
        link.close()
