"""Prompts are Markdown files with `$name` fields, which users and trusted projects can override."""

from pathlib import Path
from string import Template

from state.files import read_text
from state.paths import config_dir
from state.trust import PROJECT_FOLDER, is_trusted
from state.types.project import Project


def render_prompt(project: Project, name: str, /, **fields: str) -> str:
    return Template(read_text(_source(project, f"{name}.md"))).safe_substitute(fields).strip()


def _source(project: Project, file_name: str) -> Path:
    in_project = project.root / PROJECT_FOLDER / "prompts" / file_name
    if in_project.is_file() and is_trusted(project):
        return in_project
    of_user = config_dir() / "prompts" / file_name
    return of_user if of_user.is_file() else Path(__file__).with_name(file_name)
