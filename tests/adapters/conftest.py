from tests.support.harnesses import model  # noqa: F401
