"""OpenCode."""

from harness.adapter import Launch, LaunchRequest
from harness.adapters.programs import InstalledAdapter
from state.types.panes import StateRules


class OpenCodeAdapter(InstalledAdapter):
    id = "opencode"
    title = "OpenCode"

    def launch(self, request: LaunchRequest) -> Launch:
        command = [self.require(request.env), *request.arguments]
        return Launch(command=command, env=request.env, rules=StateRules(reports=True))
