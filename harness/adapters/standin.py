"""The demo's scripted stand-in agent, behind the same contract as the real harnesses."""

import os
from collections.abc import Mapping
from pathlib import Path

from harness.adapter import (
    Adapter,
    HeadlessLaunch,
    HeadlessRequest,
    InputBox,
    Launch,
    LaunchRequest,
)
from harness.adapters.programs import find_program
from harness.process import python_module
from state.stores.standin import StandInStore
from state.types.panes import Screen, StateRules

PROGRAM = "wipdeck-standin"
PROMPT_SIGN = "❯"


class StandInAdapter(Adapter):
    id = "standin"
    title = "Stand-in agent (scripted)"
    takes_instructions = True  # and, having no model, drops them
    install_hint = "it exists only inside `wipdeck demo`"

    def executable(self, env: Mapping[str, str]) -> str | None:
        return find_program(PROGRAM, env)

    def launch(self, request: LaunchRequest) -> Launch:
        session_id = request.resume if request.resume and not request.fork else os.urandom(8).hex()
        source = [request.resume] if request.resume and request.fork else []
        return Launch(
            command=[self.require(request.env), session_id, *source],
            env=request.env,
            rules=StateRules(reports=True),
            session_id=session_id,
        )

    def headless(self, request: HeadlessRequest, scratch: Path) -> HeadlessLaunch:
        return HeadlessLaunch(python_module("wipdeck.demo.model"), request.env, request.prompt)

    def store(self, env: Mapping[str, str]) -> StandInStore:
        return StandInStore(Path(env["HOME"], ".standin"))

    def store_env(self, env: Mapping[str, str]) -> dict[str, str]:
        return {name: env[name] for name in ("HOME", "PATH")}

    def input_box(self, screen: Screen) -> InputBox:
        line = screen.lines[screen.cursor[1]].rstrip()
        if not line.startswith(PROMPT_SIGN):
            return "hidden"
        return "empty" if line == PROMPT_SIGN else "filled"
