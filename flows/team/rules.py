"""What a session is told before its first prompt, in one order and each part once."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from flows.prompts import render_prompt
from harness.adapter import Adapter
from state.config import load
from state.files import read_text, text_if_any
from state.paths import config_dir
from state.plans.location import QUIRKS, plans_dir
from state.plans.quirks import quirks_within
from state.plans.reading import text_or_problem
from state.types.markdown import only_headings
from state.types.project import Project
from state.types.text import excerpt

GLOBAL_RULES = "rules.md"
REPOSITORY_RULES = ("AGENTS.md", "CLAUDE.md")
MAX_RULE_CHARACTERS = 32_000


class RuleSettings(Struct, frozen=True):
    styles: list[Literal["smallest-change", "terse"]] = []


def instructions(
    project: Project,
    adapter: Adapter,
    directory: str,
    *,
    role: str = "",
    task: str = "",
    env: Mapping[str, str] = os.environ,
) -> str:
    """The rules that the harness does not read by itself, then the role's and the task's text."""
    known = [_words(text_if_any(path)) for path in adapter.own_rules(directory, env)]
    sections = []
    for title, text in _rules(project, Path(directory)):
        if not only_headings(text) and not any(_words(text) in each for each in known):
            sections.append((title, excerpt(text.strip(), MAX_RULE_CHARACTERS)))
            known.append(_words(text))
    sections += [(title, text) for title, text in (("Role", role), ("Task", task)) if text]
    if len(sections) < 2:
        return sections[0][1] if sections else ""
    joined = "\n\n".join(f"# {title}\n\n{text}" for title, text in sections)
    return render_prompt(project, "rules", sections=joined)


def _rules(project: Project, directory: Path) -> Iterator[tuple[str, str]]:
    if (own := config_dir() / GLOBAL_RULES).exists():
        yield "The user's rules", read_text(own)
    for style in load(project, RuleSettings).styles:
        yield "Style", render_prompt(project, f"style-{style}")
    plans = plans_dir(project)
    quirks = text_or_problem(plans, QUIRKS)[0]
    yield "The project's quirks", quirks_within(quirks, MAX_RULE_CHARACTERS, plans / QUIRKS)
    # A link that leads out of the checkout reads as nothing, so no outside file reaches a model.
    texts = (text_or_problem(directory, name)[0] for name in REPOSITORY_RULES)
    yield "The repository's rules", next(filter(None, texts), "")


def _words(text: str) -> str:
    return " ".join(text.split())
