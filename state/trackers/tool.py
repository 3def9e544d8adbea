"""Running a tracker's own command."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from state.errors import WipdeckError

Reply = TypeVar("Reply")

TIMEOUT_S = 120
MAX_ERROR_CHARACTERS = 400


class Tool(NamedTuple):
    name: str
    install: str  # how to get it
    env: Mapping[str, str] = {}

    @property
    def installed(self) -> bool:
        return shutil.which(self.name) is not None

    def require(self) -> None:
        if not self.installed:
            raise WipdeckError(f"`{self.name}` is not installed; {self.install}")

    def run(self, directory: Path, *words: str, stdin: str = "") -> str:
        """What it printed. A failure raises, with the tool's own words."""
        self.require()
        called = f"`{self.name} {words[0]}`"
        try:
            done = subprocess.run(
                [self.name, *words],
                cwd=directory,
                env={**os.environ, "NO_COLOR": "1", **self.env},
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=TIMEOUT_S,
            )
        except subprocess.TimeoutExpired:
            raise WipdeckError(f"{called} gave no answer in {TIMEOUT_S} s") from None
        if done.returncode:
            said = " ".join(f"{done.stdout} {done.stderr}".split()) or f"exit {done.returncode}"
            raise WipdeckError(f"{called} failed: {said[:MAX_ERROR_CHARACTERS]}")
        return done.stdout

    def json(self, shape: type[Reply], directory: Path, *words: str, stdin: str = "") -> Reply:
        try:
            return msgspec.json.decode(self.run(directory, *words, stdin=stdin), type=shape)
        except msgspec.DecodeError as error:
            raise WipdeckError(f"cannot read the reply of `{self.name}`: {error}") from None
