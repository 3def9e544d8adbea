import os
import time

import pytest
from hypothesis import HealthCheck, settings

from tests.support.sandbox import Sandbox

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


def _steady_zone():
    """One in which neither the date nor the working day changes in the next quarter of an hour."""
    now = time.gmtime()
    return "EAST-1" if now.tm_hour in (5, 23) and now.tm_min >= 45 else "UTC"


@pytest.fixture(autouse=True)
def sandbox(tmp_path, monkeypatch):
    """Every test, in-process ones too, runs in a scratch home and project."""
    box = Sandbox(tmp_path)
    box.env["TZ"] = _steady_zone()
    for name in list(os.environ):
        if not name.startswith(("PYTEST_", "WIPDECK_TEST_", "TEXTUAL_SNAPSHOT")):
            monkeypatch.delenv(name)
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    time.tzset()
    monkeypatch.chdir(box.project)
    yield box
    box.close()


@pytest.fixture
def standin(sandbox):
    from tests.support.standin import StandIn

    return StandIn(sandbox)
