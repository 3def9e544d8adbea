"""Asking a private, short-lived Codex app server what only Codex can work out."""

import json
import os
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from harness.adapters.built_in import Json
from harness.adapters.launch_folder import LAUNCH_VARIABLE, put
from harness.adapters.programs import ANSWER_SECONDS, remembered
from harness.adapters.shell_hooks import Hooks
from state.errors import WipdeckError

_HELLO = {"clientInfo": {"name": "wipdeck", "version": "1"}}


def overrides(settings: Json) -> list[str]:
    return [word for key, value in settings.items() for word in ("-c", f"{key}={_toml(value)}")]


def trusted_hooks(program: str, hooks: Hooks, directory: str, env: Mapping[str, str]) -> list[str]:
    """The flags that add these hooks, and trust them alone, for one launch.

    The scripts go into the launch folder, so that the flags, and thus their hashes, stay the same
    from launch to launch, and so that the user's own shell, which may be fish, need not read them.
    """
    for event, groups in hooks.items():
        for number, group in enumerate(groups):
            name, hook = f"{event}-{number}.sh", group["hooks"][0]
            put(Path(env[LAUNCH_VARIABLE], name), hook["command"])
            hook["command"] = f'/bin/sh "${LAUNCH_VARIABLE}/{name}"'
    flags = overrides({f"hooks.{event}": groups for event, groups in hooks.items()})

    def ask() -> str:
        listed = _ask([program, *flags], "hooks/list", {"cwds": [directory]}, directory, env)
        ours = [each for each in listed["data"][0]["hooks"] if each["source"] == "sessionFlags"]
        trust = {each["key"]: {"trusted_hash": each["currentHash"]} for each in ours}
        return _toml(trust) if trust else ""

    trust = hooks and remembered(program, " ".join(flags), ask)
    return [*flags, "-c", f"hooks.state={trust}"] if trust else []


def effective_config(program: str, directory: str, env: Mapping[str, str]) -> Json:
    config: Json = _ask([program], "config/read", {"cwd": directory}, directory, env)["config"]
    return config


def _ask(
    command: list[str], method: str, params: Json, directory: str, env: Mapping[str, str]
) -> Json:
    with subprocess.Popen(
        [*command, "app-server"],
        cwd=directory,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as server:
        deadline = threading.Timer(ANSWER_SECONDS, server.terminate)
        deadline.start()
        try:
            _exchange(server, "initialize", _HELLO)
            return _exchange(server, method, params)
        finally:
            deadline.cancel()
            server.terminate()


def _exchange(server: subprocess.Popen[bytes], method: str, params: Json) -> Json:
    assert server.stdin and server.stdout
    request = {"id": method, "method": method, "params": params}
    with suppress(BrokenPipeError):
        os.write(server.stdin.fileno(), json.dumps(request).encode() + b"\n")
    complaint = "it gave no answer"
    for line in server.stdout:
        message = json.loads(line) if line.startswith(b"{") else {}
        if message.get("id") == method and "result" in message:
            return dict(message["result"])
        if message.get("id") == method:
            complaint = message["error"]["message"]
            break
        if not message:
            complaint = line.decode(errors="replace").strip() or complaint
    raise WipdeckError(f"Codex could not read its settings: {complaint}")


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
