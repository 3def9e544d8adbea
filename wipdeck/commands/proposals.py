"""`wipdeck proposal`."""

from flows import proposals
from harness.process import calling_agent
from state.errors import Refused
from state.types.workspace import Proposal
from wipdeck.command import Call, Result, arg, command, table
from wipdeck.commands.notices import with_progress

PROPOSAL = arg("id", help="a proposal's id")


@command("proposal list", for_agents=True)
def list_proposals(call: Call) -> Result:
    """List what agents have asked you to allow."""
    waiting = proposals.PROPOSALS.all(call.project.key)
    rows = [[each.id, each.summary, _detail(call, each)] for each in waiting]
    return Result(waiting, table(rows, "No proposals wait."))


@command("proposal accept", PROPOSAL, example="3fa9c1", for_agents=True)
def accept(call: Call) -> Result:
    """Do what an agent proposed."""
    outcome = with_progress(lambda: proposals.accept(call.project, _for_the_user(call)))
    return Result({"outcome": outcome}, outcome)


@command("proposal decline", PROPOSAL, example="3fa9c1", for_agents=True)
def decline(call: Call) -> Result:
    """Drop a proposal."""
    proposals.decline(_for_the_user(call))
    return Result({"outcome": "declined"}, "declined")


def _detail(call: Call, proposal: Proposal) -> str:
    """All else that accepting it takes: a brief, or a command's folder and input."""
    if proposal.subtask:
        return proposal.subtask.prompt
    is_here = proposal.directory == str(call.project.checkout)
    return proposal.stdin if is_here else f"(in {proposal.directory}) {proposal.stdin}"


def _for_the_user(call: Call) -> Proposal:
    """Refused outright to an agent: a proposal to accept a proposal would help nobody."""
    if calling_agent():
        raise Refused("only the user answers a proposal")
    return proposals.find_proposal(call.project, call.id)
