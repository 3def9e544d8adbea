import os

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


@pytest.fixture(autouse=True)
def sandbox(tmp_path, monkeypatch):
    """Every test, in-process ones too, runs in a scratch home and project."""
    box = Sandbox(tmp_path)
    for name in list(os.environ):
        if not name.startswith(("PYTEST_", "WIPDECK_TEST_", "TEXTUAL_SNAPSHOT")):
            monkeypatch.delenv(name)
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(box.project)
    yield box
    box.close()


@pytest.fixture
def standin(sandbox):
    from tests.support.standin import StandIn

    return StandIn(sandbox)
