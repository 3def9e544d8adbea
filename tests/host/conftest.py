import pytest

from harness.host.client import Host


@pytest.fixture
def host(sandbox):
    """A connection to a host of the test's own, with no keeper."""
    with Host.connect([]) as connection:
        yield connection
