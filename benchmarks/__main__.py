"""`python -m benchmarks [AREA...]`: run each area in a scratch home, and print one table."""

import os
import pkgutil
import sys
import traceback
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.support.rows import Row, table
from tests.support.sandbox import Sandbox

AREAS = [
    module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if module.name != "support" and not module.name.startswith("_")
]


def run_area(area: str, rows: list[Row]) -> None:
    measure = import_module(f"benchmarks.{area}").measure
    with TemporaryDirectory() as scratch:
        sandbox = Sandbox(Path(scratch, "box"))
        try:
            with patch.dict(os.environ, sandbox.env), chdir(sandbox.project):
                for row in measure(sandbox):
                    print(f"{area}: {' | '.join(row.cells())}", file=sys.stderr, flush=True)
                    rows.append(row)
        finally:
            sandbox.close()


def main(areas: list[str]) -> int:
    if unknown := set(areas) - set(AREAS):
        sys.exit(f"no such area: {', '.join(unknown)}; choose from {', '.join(AREAS)}")
    rows: list[Row] = []
    broken = []
    for area in areas or AREAS:
        try:
            run_area(area, rows)
        except Exception:  # the other areas still count
            traceback.print_exc()
            broken.append(area)
    print(table(rows))
    if broken:
        print(f"\nDid not finish: {', '.join(broken)}")
    return 1 if broken else 0


sys.exit(main(sys.argv[1:]))
