"""The five tools of opencode-workflow, under their published names and arguments."""

from typing import Annotated

from flows.agent_tools import Tool, about
from state.types.project import Project

TaskId = Annotated[str, about("By default this session's task, else the active one")]


class _Published(Tool):
    in_workflow_plugin = True


class TaskInit(_Published):
    """Create a task under .wip/tasks and make it this session's. Gives its task.json."""

    tool_name = "workflow-task-init"

    id: Annotated[str, about("A short name, such as fix-login-timeout")]
    title: str = ""
    type: Annotated[str, about("feat, bug, arch, chore, refactor, docs or test")] = ""

    def run(self, project: Project) -> str:
        from flows.tasks.tools import workflow_task_init

        return workflow_task_init(project, self.id, self.title, self.type)


class Context(_Published):
    """Give a task's task.json: its status and the files of each step."""

    tool_name = "workflow-context"
    read_only = True

    task_id: TaskId = ""

    def run(self, project: Project) -> str:
        from flows.tasks.tools import workflow_context

        return workflow_context(project, self.task_id or None)


class Update(_Published):
    """Record something in a task's task.json."""

    tool_name = "workflow-update"

    updates: Annotated[
        str,
        about(
            "A JSON object, as a string, with any of: status, title, type, add_research {file}, "
            "add_plan {file}, add_review {file, outcome}, add_commit_draft {message}, and the "
            "flags execute_started, execute_completed, readme_updated, committed"
        ),
    ]
    task_id: TaskId = ""

    def run(self, project: Project) -> str:
        from flows.tasks.tools import workflow_update

        return workflow_update(project, self.updates, self.task_id or None)


class Switch(_Published):
    """Make another task the active one, and this session's."""

    tool_name = "workflow-switch"

    task_id: str

    def run(self, project: Project) -> str:
        from flows.tasks.tools import workflow_switch

        return workflow_switch(project, self.task_id)


class GateCheck(_Published):
    """Tell whether a task may take a step, and if not, what is missing."""

    tool_name = "workflow-gate-check"
    read_only = True

    step: Annotated[str, about("research, plan, execute, commit, review or readme")]
    task_id: TaskId = ""

    def run(self, project: Project) -> str:
        from flows.tasks.tools import workflow_gate_check

        return workflow_gate_check(project, self.step, self.task_id or None)
