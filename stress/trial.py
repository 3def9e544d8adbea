from collections import Counter
from dataclasses import dataclass
from random import Random

from tests.support.sandbox import Sandbox


@dataclass
class Trial:
    sandbox: Sandbox
    random: Random
    size: int | None
    counts: Counter[str]
    faults: list[str]

    def fault(self, what: str) -> None:
        self.faults.append(what)
        print(f"FAULT: {what}", flush=True)

    def check_logs(self) -> None:
        """Each traceback in a log is a fault. The logs are emptied, so that it counts once."""
        for path in self.sandbox.home.glob(".local/state/wipdeck/**/*.log"):
            if "Traceback" in (text := path.read_text(errors="replace")):
                path.write_text("")
                self.fault(f"{path.name} holds:\n{text[-6000:]}")
