"""The demo's stand-in agent as a quick harness with a real store."""

from flows.members import find_member, transcript_of
from state.project import find_project
from wipdeck.demo.project import install_stand_in


class StandIn:
    def __init__(self, sandbox):
        self.sandbox = sandbox
        install_stand_in(sandbox.bin)
        sandbox.commit({"shop/report.py": "from shop import orders\n"})

    def member(self, name):
        return find_member(find_project(self.sandbox.project), name)

    def prompts(self, name):
        transcript = transcript_of(self.member(name))
        return [e.text for e in transcript.entries if e.kind == "user"] if transcript else []

    def wait(self, name, until="idle"):
        return self.sandbox.json("pane", "wait", name, "--until", until, "--timeout", 60)

    def subtask(self, name, prompt="hello", *more):
        self.sandbox.run("subtask", "new", name, "--prompt", prompt, *more)
        return self.wait(name, "idle,waiting")
