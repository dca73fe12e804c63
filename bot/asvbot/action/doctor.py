"""`asvbot doctor`: what would stop a run, found before the first pull request."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import yaml

from asvbot.action.setup import DOORBELL_PATH, WORKFLOW_PATH, github_name, settings_text, text_of
from asvbot.commands.listing import list_cases
from asvbot.config.finding import find_config, load_config
from asvbot.config.options import Options
from asvbot.config.pytest_config import PytestConfig
from asvbot.config.settings import SETTINGS_PATH, Settings, parse_settings
from asvbot.config.suite_config import SuiteConfig
from asvbot.errors import AsvbotError
from asvbot.git import Repository
from asvbot.github import checks
from asvbot.github.client import Access
from asvbot.github.repository import Setup, setup_of
from asvbot.host.sandbox import require_sandbox
from asvbot.host.toolbox import OWN_PYTHON, Toolbox
from asvbot.install.matrix import choose
from asvbot.measure.schedule.progress import Observer
from asvbot.project.locating import locate
from asvbot.project.pytest_files import find_tests, no_benchmarks
from asvbot.report import templating
from asvbot.report.escaping import ending, printable

Level = Literal["ok", "note", "FIX"]
_MOST_SHOWN = 10
_ACTIONS: dict[str, Level] = {"all": "ok", "selected": "note", "unknown": "note"}


@dataclass(frozen=True)
class Line:
    level: Level
    subject: str
    # Picks the wording.
    kind: str
    detail: object = ""

    def __str__(self) -> str:
        template = templating.environment().get_template("doctor.txt.j2")
        said = template.render(kind=self.kind, it=self.detail).strip()
        # Another program's error keeps its lines.
        lines = said.splitlines() if self.subject == "cases" else [" ".join(said.split())]
        text = f"\n{'':18}".join(map(printable, lines))
        return f"{self.level:<5}{self.subject:<13}{text}"


def examine(config_file: Path | None, repo: str | None, observer: Observer) -> Iterator[Line]:
    repository, settings = Repository.containing(Path.cwd()), Settings()
    root, is_valid = repository.path, True
    try:
        settings = parse_settings(settings_text(root), SETTINGS_PATH)
        yield Line("ok", "settings", "valid")
    except AsvbotError as error:
        is_valid = False
        yield Line("FIX", "settings", "error", error)
    bot = settings.bot
    for file in (bot.config, *filter(None, [bot.gpu_config])):
        named = file if settings.suite else file and root / file
        named = (file == bot.config and config_file) or named
        lines = list(_config(repository, named, settings))
        yield from lines
        # The GPU's config is for another machine.
        if file == bot.config and is_valid and all(line.level != "FIX" for line in lines):
            yield from _cases(root, named, observer)
    try:
        require_sandbox()
        yield Line("ok", "sandbox", "sandbox")
    except AsvbotError as error:
        yield Line("note", "sandbox", "no-sandbox", error)
    setup, line = _look_up(repository, repo)
    yield from _workflows(repository, setup)
    yield line
    if setup:
        yield from _on_github(setup, settings)


def _config(repository: Repository, file: Path | None, settings: Settings) -> Iterator[Line]:
    try:
        if settings.suite:
            config = locate(repository.path, file).config
        else:
            config = load_config(file or find_config(Path.cwd()))
    except AsvbotError as error:
        yield Line("FIX", "config", "error", error)
        return
    name, suite = os.path.relpath(config.path), config.suite_folder
    if isinstance(config, PytestConfig):
        yield from _tests(repository, config, settings)
    elif not (suite / "__init__.py").is_file():
        yield Line("FIX", "config", "no-suite", os.path.relpath(suite))
    elif settings.suite:
        yield Line("ok", "config", "in-suite", (config.path.name, settings.suite))
    elif ":" not in config.repo and not (config.folder / config.repo).is_dir():
        yield Line("FIX", "config", "no-repo", config.repo)
    elif not _is_committed(repository, config.path):
        yield Line("FIX", "config", "uncommitted", name)
    else:
        yield Line("ok", "config", "file", name)
    yield _pythons(config, settings)


def _cases(root: Path, config: Path | None, observer: Observer) -> Iterator[Line]:
    """Builds HEAD, with the working tree's settings."""
    settings = root / SETTINGS_PATH
    options = Options(config=config, settings=settings if settings.exists() else None)
    try:
        listed = list_cases("HEAD", options, observer)
    except AsvbotError as error:
        yield Line("FIX", "cases", "error", error)
        return
    for case in listed.failures[:_MOST_SHOWN]:
        yield Line("FIX", "cases", "error", f"{case.label}: {ending(case.detail)}")
    if listed.labels:
        yield Line("ok", "cases", "cases", (listed.labels[:_MOST_SHOWN], len(listed.labels)))


def _tests(repository: Repository, config: SuiteConfig, settings: Settings) -> Iterator[Line]:
    if not _is_committed(repository, config.path):
        yield Line("FIX", "config", "uncommitted", os.path.relpath(config.path))
    elif arguments := find_tests(repository, "HEAD", config).to_collect or settings.pytest.args:
        yield Line("ok", "config", "pytest", arguments)
    else:
        yield Line("FIX", "config", "error", no_benchmarks(config))


def _pythons(config: SuiteConfig, settings: Settings) -> Line:
    toolbox, absent = Toolbox(os.environ, config.folder), []

    def note_if_absent(program: str) -> str:
        if program != f"python{OWN_PYTHON}" and not toolbox.runs(program):
            absent.append(program)
        return ""

    try:
        matrix = choose(config, settings.environments, note_if_absent)
    except AsvbotError as error:
        return Line("FIX", "Pythons", "error", error)
    if any(each.type.startswith("existing") for each in matrix.selections):
        return Line("note", "Pythons", "existing")
    if absent:
        return Line("note", "Pythons", "missing", absent)
    chosen = [
        f"{python} with {each.type.partition(':')[0]}"
        for each in matrix.selections
        for python in (*each.pythons, *(entry.get("python") for entry in each.include))
    ]
    if not chosen:
        return Line("FIX", "Pythons", "all-excluded")
    return Line("ok", "Pythons", "pythons", (dict.fromkeys(chosen), matrix.other_pythons))


def _workflows(repository: Repository, setup: Setup | None) -> Iterator[Line]:
    for path in (WORKFLOW_PATH, DOORBELL_PATH):
        if not (repository.path / path).is_file():
            yield Line("FIX", "workflow", "no-workflow", path)
        elif fault := _fault_in(path, text_of(repository.path / path), setup):
            yield fault
        elif not _is_committed(repository, repository.path / path):
            yield Line("FIX", "workflow", "uncommitted", path)
        elif setup and path not in setup.workflows:
            yield Line("FIX", "workflow", "unpushed", (path, setup.default_branch))
        else:
            yield Line("ok", "workflow", "file", path)


def _fault_in(path: str, text: str, setup: Setup | None) -> Line | None:
    try:
        workflow = yaml.load(text, yaml.BaseLoader)  # The others read `on` as true.
        triggers, name = workflow["on"], workflow.get("name")
        if path == DOORBELL_PATH:
            is_whole = "pull_request" in triggers
        else:
            steps = (step for job in workflow["jobs"].values() for step in job.get("steps", ()))
            used = {step.get("with", {}).get("step") for step in steps}
            is_whole = {"workflow_run", "merge_group"} <= triggers.keys()
            is_whole &= {"find", "plan", "measure", "publish"} <= used
            warmed = triggers.get("push", {}).get("branches")
            if is_whole and setup and warmed and setup.default_branch not in warmed:
                return Line("FIX", "workflow", "wrong-branch", (path, setup.default_branch))
    except (yaml.YAMLError, RecursionError, AttributeError, KeyError, TypeError):
        is_whole = False
    if not is_whole:
        return Line("FIX", "workflow", "damaged", path)
    if path == DOORBELL_PATH and name != "asvbot doorbell":
        return Line("FIX", "workflow", "renamed", path)
    return None


def _look_up(repository: Repository, repo: str | None) -> tuple[Setup | None, Line]:
    with suppress(AsvbotError):
        repo = repo or github_name(repository.run("remote", "get-url", "origin"))
    if not (repo and os.environ.get("GITHUB_TOKEN")):
        return None, Line("note", "GitHub", "no-token", repo)
    try:
        return setup_of(Access.from_environment(), repo), Line("ok", "GitHub", "readable", repo)
    except AsvbotError as error:
        return None, Line("FIX", "GitHub", "error", error)


def _on_github(setup: Setup, settings: Settings) -> Iterator[Line]:
    if setup.token_may_write is False:
        yield Line("FIX", "token", "read-only")
    actions = setup.actions or "unknown"
    yield Line(_ACTIONS.get(actions, "FIX"), "Actions", f"actions-{actions}")
    there = [name.lower() for name in setup.labels or ()]
    missing = [name for name in settings.bot.labels if name.lower() not in there]
    if missing and setup.labels is not None:
        yield Line("note", "labels", "no-labels", missing)
    if checks.NAME in (setup.required_checks or ()):
        yield Line("ok", "check", "required", setup.default_branch)
    else:
        kind = "required-unknown" if setup.required_checks is None else "not-required"
        yield Line("note", "check", kind, setup.default_branch)


def _is_committed(repository: Repository, path: Path) -> bool:
    inside = path.is_relative_to(repository.path)
    return inside and bool(repository.object_id(f"HEAD:{path.relative_to(repository.path)}"))
