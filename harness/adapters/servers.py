"""The MCP servers of a launch, described so that no value reaches a file or a command line."""

import os
import shlex
from collections.abc import Mapping

from harness.adapter import Equipment, Server
from harness.adapters.built_in import Json
from harness.environment import overridden
from harness.home import REFERENCE, Home

_VARIABLE = "WIPDECK_SECRET_{}"


def described(equipment: Equipment, home: Home) -> tuple[dict[str, Json], dict[str, str]]:
    """Each server in the harness's own words, and the environment that these refer to."""
    values: dict[str, str] = {}

    def hidden(value: str) -> str:
        values[name := _VARIABLE.format(len(values))] = value
        return name

    entries = {}
    for name, server in equipment.servers.items():
        if server.url:
            filled = _filled(server.headers, home.env)
            headers = {key: f"${{{hidden(value)}}}" for key, value in filled.items()}
            entries[name] = home.server_entry(Server(url=server.url, headers=headers))
        else:
            script = hidden(_script(server, home.env))
            command = ("/bin/sh", "-c", f'eval "${script}"')
            entries[name] = home.server_entry(
                Server(command=command, env={script: f"${{{script}}}"})
            )
    return entries, overridden(home.env, **values)


def _script(server: Server, env: Mapping[str, str]) -> str:
    exports = [shlex.join(["export", "=".join(each)]) for each in _filled(server.env, env).items()]
    program, *words = server.command
    return "; ".join([*exports, shlex.join(["exec", os.path.expanduser(program), *words])])


def _filled(values: dict[str, str], env: Mapping[str, str]) -> dict[str, str]:
    return {
        key: REFERENCE.sub(lambda name: env.get(name[1], ""), value)
        for key, value in values.items()
    }
