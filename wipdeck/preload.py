"""Loading msgspec, which every command and hook needs, in half its usual time."""

import sys


def preload_msgspec() -> None:
    """As if `typing_extensions` were not installed. Call before any thread starts.

    msgspec tries that package first, for names that `typing` has had since Python 3.11.
    """
    if "typing_extensions" not in sys.modules:
        sys.modules["typing_extensions"] = None  # type: ignore[assignment]
        try:
            import msgspec  # noqa: F401
        finally:
            del sys.modules["typing_extensions"]
