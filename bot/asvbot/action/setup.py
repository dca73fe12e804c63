"""`asvbot init`: the workflows and the settings for a repository."""

import json
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from asvbot.config.finding import NoConfig, find_config, load_config
from asvbot.config.pyproject import BUILD_FILES
from asvbot.config.settings import SETTINGS_PATH, parse_suite
from asvbot.config.toml import read_toml
from asvbot.errors import AsvbotError, UsageError
from asvbot.git import Repository
from asvbot.host.files import write_whole
from asvbot.project.locating import locate
from asvbot.project.pytest_files import find_tests, no_benchmarks
from asvbot.report import templating

WORKFLOW_PATH = ".github/workflows/asvbot.yml"
DOORBELL_PATH = ".github/workflows/asvbot-doorbell.yml"
WEEKLY_PATH = ".github/workflows/asvbot-weekly.yml"
_TEMPLATES = {WORKFLOW_PATH: "workflow", DOORBELL_PATH: "doorbell", WEEKLY_PATH: "weekly"}
_GPU_RUNNER = re.compile(r"\n  gpu:\n(?:    .*\n)*?    runs-on: .*?\[(.+?)\]")


class NotOnGitHub(UsageError):
    pass


def set_up(
    action: str | None, config: Path | None, suite: str | None, gpu_runner: str | None, force: bool
) -> list[str]:
    """Returns what it did. Settings that are there are always kept."""
    repository = Repository.containing(Path.cwd())
    root = repository.path
    place = _place_of_config(root, config, suite)
    action = action or _installed_from()
    if not re.fullmatch(r"\./|[\w-]+/[\w.-]+@[\w./-]+", action, re.ASCII):
        raise UsageError(f"--action takes OWNER/NAME@COMMIT, not {action!r}.")
    if gpu_runner is None:
        kept = _GPU_RUNNER.search(text_of(root / WORKFLOW_PATH))
        gpu_runner = re.sub("[\"' ]", "", kept[1]) if kept else "self-hosted,gpu"
    if not re.fullmatch(r"[\w.-]+(,[\w.-]+)*", gpu_runner, re.ASCII):
        raise UsageError(f"--gpu-runner takes labels with commas between, not {gpu_runner!r}.")
    jinja = templating.environment()
    # Jinja's braces are also those of Actions.
    for_actions = jinja.overlay(variable_start_string="<<", variable_end_string=">>")
    choices = {
        "action": action,
        "gpu_runner": json.dumps(gpu_runner.split(",")),
        "branch": json.dumps(repository.default_branch(), ensure_ascii=False),
    }
    texts = {
        path: for_actions.get_template(f"{name}.yml.j2").render(choices) + "\n"
        for path, name in _TEMPLATES.items()
    }
    for path, text in texts.items():
        if text_of(root / path) not in ("", text) and not force:
            raise UsageError(f"{path} exists and differs. To replace it, pass --force.")
    if not (root / SETTINGS_PATH).exists():
        quoted = {key: json.dumps(text, ensure_ascii=False) for key, text in place.items()}
        template, is_pytest = (
            jinja.get_template("settings.toml.j2"),
            Path(place["config"]).name in BUILD_FILES,
        )
        texts[SETTINGS_PATH] = template.render(place=quoted, is_pytest=is_pytest) + "\n"
    for path, text in texts.items():
        write_whole(root / path, [text])
    kept_settings = [] if SETTINGS_PATH in texts else [f"Kept {SETTINGS_PATH}."]
    if suite and kept_settings:
        kept_settings.append(f"Its first lines need: suite = {json.dumps(suite)}")
    branch = f"If {choices['branch']} is not your default branch, correct it in {WORKFLOW_PATH}."
    return [*(f"Wrote {path}." for path in texts), *kept_settings, branch]


def _place_of_config(root: Path, config: Path | None, suite: str | None) -> dict[str, str]:
    """As the settings `suite` and `config` name it."""
    if suite and (":" not in suite or Path(suite).exists()):
        raise UsageError(f"A runner has to fetch the suite, so give its URL; not {suite!r}.")
    if suite or parse_suite(settings_text(root), SETTINGS_PATH).suite:
        file = locate(root, config, suite).config.path
        root = Repository.containing(file.parent).path
    else:
        file = (config or find_config(Path.cwd())).resolve()
    if not (file.is_file() and file.is_relative_to(root)):
        raise UsageError(f"{file} is not a file in this repository. See --suite.")
    return {"config": file.relative_to(root).as_posix()} | ({"suite": suite} if suite else {})


def lacks_benchmarks() -> str:
    """Says so, if the repository has neither an asv config nor a test that is a benchmark."""
    repository = Repository.containing(Path.cwd())
    if parse_suite(settings_text(repository.path), SETTINGS_PATH).suite:
        return ""
    try:
        file = find_config(Path.cwd())
    except NoConfig as error:
        return str(error)
    if file.name not in BUILD_FILES:
        return ""
    config = load_config(file)
    has_tests = repository.find_commit("HEAD") and find_tests(repository, "HEAD", config).to_collect
    return "" if has_tests else no_benchmarks(config)


def settings_text(root: Path) -> str:
    return read_toml(root / SETTINGS_PATH) if (root / SETTINGS_PATH).exists() else ""


def text_of(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.exists() else ""


def github_name(url: str) -> str | None:
    found = re.search(r"\bgithub\.com[/:]([\w-]+/[\w.-]+?)(\.git)?/?$", url.strip())
    return found[1] if found else None


def _installed_from() -> str:
    origin = json.loads(metadata.distribution("asvbot").read_text("direct_url.json") or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    if commit and (name := github_name(url)):
        return f"{name}@{commit}"
    source = Repository(Path(unquote(urlsplit(url).path)))
    if url.startswith("file:") and (source.path / ".git").exists():
        with suppress(AsvbotError):
            commit = commit or source.commit("HEAD")
            for remote in source.run("remote").split():
                name = github_name(source.run("remote", "get-url", remote))
                if name and source.run("branch", "-r", "--contains", commit, f"{remote}/*"):
                    return f"{name}@{commit}"
    raise NotOnGitHub(
        "Actions has to fetch asvbot from GitHub, and this copy is not known to be there. "
        f"Push {source.path if url.startswith('file:') else 'it'} to a repository on GitHub that "
        "yours can read, then run: asvbot init --action OWNER/NAME@COMMIT"
        + (f"\nIts commit is {commit}." if commit else "")
    )
