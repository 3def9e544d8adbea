"""Looking at repositories from outside."""


def files_and_times(folder):
    """Equal before and after only if nothing in the folder was written or touched."""
    return {path: path.lstat().st_mtime_ns for path in [folder, *folder.rglob("*")]}
