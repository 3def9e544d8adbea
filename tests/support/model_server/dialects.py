"""Each harness's own tool calls for a step.

A dialect gives a list of calls, since some steps take two. A call that depends on the result of
the one before is a function of that result.
"""

import json
import re

from tests.support.model_server.steps import Ask, Call, Edit, Mcp, Shell, Spawn, Write

CHOICES = [{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cool"}]


def _question(text, **more):
    return {"questions": [{"question": text, "header": "Choice", "options": CHOICES, **more}]}


def claude(step):
    match step:
        case Write(path, content):
            return [Call("Write", {"file_path": path, "content": content})]
        case Edit(path, old, new):
            change = {"file_path": path, "old_string": old, "new_string": new}
            return [Call("Read", {"file_path": path}), Call("Edit", change)]
        case Shell(command):
            return [Call("Bash", {"command": command})]
        case Spawn(prompt, title, background):
            job = {"description": title, "prompt": prompt, "run_in_background": background}
            return [Call("Agent", job | {"subagent_type": "general-purpose"})]
        case Mcp(tool, arguments, server):
            return [Call(f"mcp__{server}__{tool}", arguments)]
        case Ask(question):
            return [Call("AskUserQuestion", _question(question, multiSelect=False))]


def opencode1(step):
    match step:
        case Write(path, content):
            return [Call("write", {"filePath": path, "content": content})]
        case Edit(path, old, new):
            change = {"filePath": path, "oldString": old, "newString": new}
            return [Call("read", {"filePath": path}), Call("edit", change)]
        case Shell(command):
            return [Call("bash", {"command": command, "description": "Run it"})]
        case Spawn(prompt, title, background):
            job = {"subagent_type": "general", "description": title, "prompt": prompt}
            return [Call("task", job | ({"background": True} if background else {}))]
        case Mcp(tool, arguments, server):
            return [Call(f"{server}_{tool}", arguments)]
        case Ask(question):
            return [Call("question", _question(question))]


def opencode2(step):
    match step:
        case Write(path, content):
            return [Call("write", {"path": path, "content": content})]
        case Edit(path, old, new):
            change = {"path": path, "oldString": old, "newString": new}
            return [Call("read", {"path": path}), Call("edit", change)]
        case Shell(command):
            return [Call("shell", {"command": command})]
        case Spawn(prompt, title, background):
            job = {"agent": "general", "description": title, "prompt": prompt}
            return [Call("subagent", job | ({"background": True} if background else {}))]
    return opencode1(step)


def codex(step):
    match step:
        case Write(path, content):
            added = "".join(f"+{line}\n" for line in content.splitlines())
            return [_patch(f"*** Add File: {path}\n{added}")]
        case Edit(path, old, new):
            return [_patch(f"*** Update File: {path}\n@@\n-{old}\n+{new}\n")]
        case Shell(command):
            return [_script("exec_command", {"cmd": command})]
        case Spawn(prompt, title, background):
            job = {"task_name": re.sub(r"\W", "_", title), "message": prompt, "fork_turns": "none"}
            wait = Call("wait_agent", {"timeout_ms": 120_000}, "collaboration")
            return [Call("spawn_agent", job, "collaboration"), *([] if background else [wait])]
        case Mcp(tool, arguments, server):
            return [_script(f"mcp__{server}__{tool}".replace("-", "_"), arguments)]
        case Ask(question):
            return [Call("request_user_input", _question(question, id="choice"))]


def _script(tool, argument):
    return Call("exec", f"text(await tools.{tool}({json.dumps(argument)}))")


def _patch(body):
    return _script("apply_patch", f"*** Begin Patch\n{body}*** End Patch")


def omp(step):
    match step:
        case Write(path, content):
            return [_intent("write", path=path, content=content)]
        case Edit(path, old, new):
            return [_intent("read", path=path), lambda listing: _put(listing, old, new)]
        case Shell(command):
            return [_intent("bash", command=command)]
        case Spawn(prompt, title, background):
            job = {"name": title, "agent": "task", "task": prompt}
            wait = [] if background else [_intent("hub", op="wait")]
            return [_intent("task", context="None.", tasks=[job]), *wait]
        case Mcp(tool, arguments, server):
            device = f"xd://mcp__{server}_{tool}".replace("-", "_")
            return [_intent("write", path=device, content=json.dumps(arguments))]
        case Ask(question):
            return [_intent("ask", **_question(question, id="choice"))]


def _intent(tool, **arguments):
    return Call(tool, {"i": "Following the script", **arguments})


def _put(listing, old, new):
    """An edit names the file by the tag that `read` printed, and the line by its number."""
    tag = re.search(r"\[.+#\w+\]|$", listing)[0]
    found = re.search(rf"^(\d+)\W{re.escape(old)}$", listing, re.MULTILINE)
    line = found[1] if found else 1  # with no `edit` on offer, `read` prints neither
    return _intent("edit", input=f"{tag}\nPUT {line}.={line}:\n+{new}\n")


DIALECTS = {each.__name__: each for each in (claude, opencode1, opencode2, codex, omp)}
