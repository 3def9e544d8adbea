"""Where a task stands, for the Tasks view and `task show`."""

from contextlib import suppress

from flows.tasks.binding import task_directory, task_members
from flows.tasks.checks import last_checks
from flows.tasks.gates import check_settings, gates_of
from flows.tasks.recording import artefact_text, runs_of, waiting_steps
from flows.tasks.trees import tree_of
from state.errors import WipdeckError
from state.types.project import Project
from state.types.sessions import Totals
from state.types.tasks import Staleness, Standing, Task
from state.wip.documents import count_checkboxes
from state.wip.folders import task_files


def standing_of(project: Project, task: Task) -> Standing:
    directory, members = task_directory(project, task.id), task_members(project, task.id)
    plan = artefact_text(project, task, task.plans[-1].pointer) if task.plans else ""
    unfinished = [
        (run.step, run.pane)
        for run in runs_of(project, task.id)
        if (task.executing if run.step == "execute" else run.recorded is None)
    ]
    waiting = [(each.details["step"], each.pane) for each in waiting_steps(project, task.id)]
    names = {member.id: member.name for member in members if not member.closed}
    steps = dict.fromkeys([*unfinished, *waiting])
    return Standing(
        task=task,
        gates=gates_of(project, [task])[0],
        files=tuple(task_files(project, task)),
        checkboxes=count_checkboxes(plan),
        directory=directory,
        members=tuple(members),
        under_way=tuple((step, names[pane]) for step, pane in steps if pane in names),
        has_checks=bool(check_settings(project).checks),
        checks=last_checks(project, directory),
    )


def staleness_of(standing: Standing) -> Staleness:
    """Apart from the rest, since it has git look at the whole checkout."""
    seen = [each.tree if each else "" for each in (standing.checks, standing.task.approval)]
    now = tree_of(standing.directory) if any(seen) else ""
    checks, approval = (bool(tree) and tree != now for tree in seen)
    if approval and standing.task.documented_at:  # the readme step is meant to follow the approval
        from state.git.facts import same_but_for_readme

        approval = not same_but_for_readme(seen[1], now)
    return Staleness(checks, approval)


def cost_of(standing: Standing) -> Totals:
    """Of its subtasks with their subagents. An orchestrator's is not one task's alone."""
    from flows.sessions import family_of

    total = Totals()
    workers = (each for each in standing.members if each.kind != "orchestrator")
    for session, member in {one: each for each in workers for one in each.sessions}.items():
        with suppress(WipdeckError):
            total += family.totals if (family := family_of(member, session)) else Totals()
    return total
