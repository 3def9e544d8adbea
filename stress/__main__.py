"""`python -m stress RUN`: run one in a scratch home, print its counts, and fail on any fault."""

import argparse
import os
import sys
from collections import Counter
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

from stress.trial import Trial
from tests.support.sandbox import Sandbox

RUNS = ("limits", "hardships", "kills", "soak")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m stress")
    parser.add_argument("run", choices=RUNS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=int, help="minutes of soak, or number of kills")
    options = parser.parse_args()
    module = import_module(f"stress.{options.run}")
    with TemporaryDirectory() as scratch:
        sandbox = Sandbox(Path(scratch, "box"))
        trial = Trial(sandbox, Random(options.seed), options.size, Counter(), [])
        try:
            with patch.dict(os.environ, sandbox.env), chdir(sandbox.project):
                module.run(trial)
        finally:
            for what, count in sorted(trial.counts.items()):
                print(f"{count:>8}  {what}")
            print(f"{len(trial.faults):>8}  faults")
            sandbox.close()
    return 1 if trial.faults else 0


sys.exit(main())
