from pathlib import Path

SKILL = (
    "---\nname: knots\ndescription: >\n  Ties a bowline\n  in any rope\n---\nRabbit, hole, tree.\n"
)
SOURCE = {
    "rules.md": "Mind the otter.\n",
    "roles/scout.md": "---\ndescription: Scouts: far ahead\n---\nYou scout the ridge.\n",
    "commands/tidy.md": "---\ndescription: Tidies the shed\n---\nTidy up $ARGUMENTS now.\n",
    "skills/knots/SKILL.md": SKILL,
}


def put(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def source_of(sandbox):
    return sandbox.home / ".config/wipdeck"


def homes_of(sandbox):
    """Every file of every harness, by its path in the home folder."""
    files = (path for path in sandbox.home.rglob("*") if path.is_file())
    named = {str(path.relative_to(sandbox.home)): path for path in files}
    return {name: path.read_bytes() for name, path in named.items() if "wipdeck/" not in name}
