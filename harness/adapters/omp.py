"""Oh My Pi."""

from harness.adapter import Launch, LaunchRequest
from harness.adapters.programs import InstalledAdapter
from state.types.panes import StateRules


class OmpAdapter(InstalledAdapter):
    id = "omp"
    title = "Oh My Pi"

    def launch(self, request: LaunchRequest) -> Launch:
        command = [self.require(request.env), *request.arguments]
        return Launch(command=command, env=request.env, rules=StateRules(reports=True))
