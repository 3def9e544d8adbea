"""Filling a plans folder or a vault."""

from state.plans.location import plans_dir
from state.project import find_project


def write_plans(files, folder=None):
    """Write files by relative name, by default into the plans of the project around us."""
    folder = folder or plans_dir(find_project())
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
