import threading
import time


def wait_until(condition, timeout=30, describe=None):
    """Return the first truthy value of `condition()`, or fail with what `describe()` says."""
    deadline = time.monotonic() + timeout
    pause = threading.Event()
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"not true after {timeout} s\n{describe() if describe else ''}")
        pause.wait(0.02)
    return value
