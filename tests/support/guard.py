"""A project with the traps that the guard must see. Commands go to the guard, and are never run."""

import pytest

from flows.guard import checker
from state.project import find_project

FILES = {
    ".gitignore": ".env\nnode_modules/\n*.log\n",
    ".env": "API_KEY=1\n",
    ".env.example": "API_KEY=\n",
    "README.md": "# Shop\n",
    "package.json": "{}\n",
    "src/cart.py": "total = 0\n",
    "src/util/text.py": "",
    "lib/credentials/store.py": "",
    "docs/a.md": "",
    "docs/b.md": "",
    "node_modules/tls/test.pem": "",
    "odd/-o": "",
    "odd/two words.txt": "",
    "vendor/bare/HEAD": "",
}


@pytest.fixture
def shop(sandbox):
    for name, content in FILES.items():
        sandbox.write(name, content)
    sandbox.write(".git/HEAD", "ref: refs/heads/main\n")
    links = sandbox.project / "links"
    links.mkdir()
    targets = {"home": sandbox.home, "settings": "../.env", "util": "../src/util"}
    for name, target in targets.items():
        (links / name).symlink_to(target)
    return sandbox


def decide(command):
    return checker(find_project())(command).decision
