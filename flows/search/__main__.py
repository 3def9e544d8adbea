"""The child process: `index ROOT`, or `find ROOT` and `find_indexed ROOT` with a query on stdin."""

import os
import sys
from pathlib import Path

import msgspec

from flows.search import find, find_indexed, update_index
from flows.search.children import progress_path
from state.errors import WipdeckError
from state.files import write_atomic
from state.project import find_project
from state.types.project import Project
from state.types.search import Progress, Query


def _index(project: Project) -> None:
    def report(progress: Progress) -> None:
        write_atomic(progress_path(), msgspec.json.encode(progress))

    os.nice(5)
    problems = ["indexing stopped early; open Search again to carry on"]
    try:
        problems = update_index(project, report)
    except WipdeckError as error:
        problems = [str(error)]
    finally:
        report(Progress(problems=problems))


def main(job: str, root: str) -> None:
    project = find_project(Path(root))
    if job == "index":
        _index(project)
    else:
        query = msgspec.json.decode(sys.stdin.buffer.read(), type=Query)
        found = (find if job == "find" else find_indexed)(project, query)
        sys.stdout.buffer.write(msgspec.json.encode(found))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except WipdeckError as error:
        sys.exit(str(error))
