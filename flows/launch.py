"""How a member's program is started, and what it is told first."""

import os
from collections.abc import Mapping

from msgspec.structs import replace

from harness.adapter import Launch, LaunchRequest
from harness.adapters import adapter_for
from harness.environment import pane_environment
from harness.host.protocol import Spawn
from harness.process import AGENT_MARK, PANE_VARIABLE
from state.types.markdown import paragraphs
from state.types.panes import StateRules
from state.types.project import Project
from state.types.workspace import Member


def plan_launch(project: Project, member: Member, *, fork: bool = False) -> tuple[Member, Spawn]:
    """How to start the member's program, in its recorded session if it has one."""
    env = pane_environment(os.environ) | {PANE_VARIABLE: member.id}
    if member.harness:
        member, launch = _plan_harness(project, member, member.harness, env, fork)
    else:
        command = list(member.arguments) or [env.get("SHELL") or "/bin/sh"]
        launch = Launch(command=command, env=env, rules=StateRules())
    return member, Spawn(
        id=member.id,
        project=member.project,
        name=member.name,
        harness=member.harness,
        command=launch.command,
        directory=member.directory,
        env=launch.env,
        rules=launch.rules,
    )


def first_message(project: Project, member: Member, prompt: str | None) -> str | None:
    """A harness that takes no instructions gets them in front of its first prompt."""
    adapter = adapter_for(member.harness, project, os.environ) if member.harness else None
    if adapter is None or adapter.takes_instructions or member.session_id:
        return prompt
    from flows.injection import briefing
    from state.plans.context import project_context

    if prompt is None and not (member.kind == "orchestrator" and project_context(project)):
        return None
    return paragraphs(briefing(project, member, adapter, os.environ), prompt or "")


def _plan_harness(
    project: Project, member: Member, harness: str, env: Mapping[str, str], fork: bool
) -> tuple[Member, Launch]:
    from flows.injection import injection_for
    from flows.team.roles import role_named

    adapter = adapter_for(harness, project, env)
    # A restored pane must find its conversation, wherever today's variables point.
    store_env = member.store_env or adapter.store_env(env)
    others = {name: value for name, value in env.items() if name not in adapter.store_env(env)}
    env = others | store_env | {AGENT_MARK: member.id}
    launch = adapter.launch(
        LaunchRequest(
            pane=member.id,
            directory=member.directory,
            env=env,
            model=member.model,
            effort=member.effort,
            arguments=member.arguments,
            resume=member.session_id,
            fork=fork,
            read_only=bool(member.role and role_named(project, member.role).access != "edit"),
            injection=injection_for(project, member, adapter, env),
        )
    )
    session_id = launch.session_id or (None if fork else member.session_id)
    return replace(member, session_id=session_id, store_env=store_env), launch
