"""Tools that reach into the workspace: slash commands, and proposing a subtask."""

from typing import Annotated

from flows.agent_tools import Tool, about, asker
from state.types.project import Project


class SlashCommand(Tool):
    """Carry out a wipdeck slash command. Only for one that the user has just typed."""

    tool_name = "slash_command"

    name: str
    arguments: str = ""

    def run(self, project: Project) -> str:
        from flows.slash import run_typed

        return run_typed(project, self.name, self.arguments)


class ProposeSubtask(Tool):
    """Propose a subtask: a new session that the user drives. It starts only if they accept."""

    tool_name = "propose_subtask"

    name: Annotated[str, about("Short, such as csv-export")]
    prompt: Annotated[str, about("A brief that stands alone")]
    harness: Annotated[str, about("Only if the user named one")] = ""
    model: Annotated[str, about("Only if the user named one")] = ""
    task: Annotated[str, about("The id of the task that it works on")] = ""
    worktree: Annotated[bool, about("Give it a git worktree of its own")] = False

    def run(self, project: Project) -> str:
        from flows.delivery import check_prompt
        from flows.proposals import propose_subtask, waiting_notice
        from state.types.workspace import SubtaskRequest

        check_prompt(self.prompt)
        request = SubtaskRequest(
            name=self.name,
            prompt=self.prompt,
            harness=self.harness or None,
            model=self.model or None,
            task=self.task or None,
            worktree=self.worktree,
        )
        return waiting_notice(propose_subtask(project, asker(), request))
