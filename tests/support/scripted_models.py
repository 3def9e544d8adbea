"""Instant models for headless calls: a harness from config that follows a script of rules.

    models = ScriptedModels(sandbox, opus="anthropic", sol="openai")
    models.on("fix the total", reply="Fixed.", write={"cart.py": "total = 1\\n"})

A call follows the first rule whose trigger is in its prompt, and which has uses left.
"""

import fcntl
import json
import sys
import time
from pathlib import Path


class ScriptedModels:
    def __init__(self, sandbox, **families):
        self._folder = sandbox.folder / "scripted"
        self._folder.mkdir()
        (self._folder / "calls").touch()
        self._rules = []
        self._save()
        command = json.dumps([sys.executable, "-S", __file__, str(self._folder), "{model}"])
        sandbox.configure(f"[harnesses.scripted]\nheadless = {command}")
        sandbox.configure("[routing]\nretry_delay = 0.01")
        for name, family in families.items():
            model = f'harness = "scripted"\nid = "{name}"\nfamily = "{family}"'
            sandbox.configure(f"[models.{name}]\n{model}")

    def on(self, trigger, reply="Done.", *, model=None, write=None, code=0, times=None, hold=None):
        """`write` maps paths to contents. With `hold`, the reply waits until that file exists."""
        rule = {"trigger": trigger, "reply": reply, "model": model, "write": write or {}}
        self._rules.append(rule | {"code": code, "times": times, "hold": hold and str(hold)})
        self._save()

    def calls(self, containing=""):
        """Each as {model, prompt, directory}, oldest first."""
        return [call for call in _calls(self._folder) if containing in call["prompt"]]

    def _save(self):
        (self._folder / "rules").write_text(json.dumps(self._rules))


def _calls(folder):
    return [json.loads(line) for line in (folder / "calls").read_text().split("\n")[:-1]]


def _main(folder, model="default"):
    prompt = sys.stdin.read()
    rules = json.loads((folder / "rules").read_text())
    with (folder / "calls").open("a") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        used = [call["rule"] for call in _calls(folder)]
        fitting = (
            at
            for at, rule in enumerate(rules)
            if rule["trigger"] in prompt and rule["model"] in (None, model)
            if used.count(at) != rule["times"]
        )
        at = next(fitting, None)
        call = {"model": model, "prompt": prompt, "directory": str(Path.cwd()), "rule": at}
        print(json.dumps(call), file=log)
    if at is None:
        return print("Done.")
    for name, content in rules[at]["write"].items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
    while rules[at]["hold"] and not Path(rules[at]["hold"]).exists() and folder.exists():
        time.sleep(0.02)
    print(rules[at]["reply"], file=sys.stderr if rules[at]["code"] else sys.stdout)
    return rules[at]["code"]


if __name__ == "__main__":
    sys.exit(_main(Path(sys.argv[1]), *sys.argv[2:]))
