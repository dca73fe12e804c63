"""Has the tool that wrote a lock file install from it: all but the project itself."""

import json
import sys
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asvbot.config.pyproject import Pyproject
from asvbot.host.toolbox import Toolbox, uv_program
from asvbot.install.locks import locked_versions
from asvbot.install.process.pip_settings import for_uv, pip_settings
from asvbot.install.process.steps import StepError, run
from asvbot.install.requests import Needs, Recipe

_NO_QUESTIONS = {
    "POETRY_KEYRING_ENABLED": "false",
    "POETRY_VIRTUALENVS_CREATE": "true",
    "PDM_CHECK_UPDATE": "false",
    "PDM_IGNORE_SAVED_PYTHON": "1",
}


@dataclass(frozen=True)
class Lock:
    file: Path
    # The project's.
    folder: Path
    environ: Mapping[str, str]

    @property
    def is_pixis(self) -> bool:
        return self.file.name == "pixi.lock"

    @property
    def resolves_project(self) -> bool:
        """Whether its tool answers for the project's own requirements, with any overrides."""
        return self.file.name not in ("pylock.toml", "pixi.lock")

    def covered(self, needs: Needs) -> Needs:
        """The extras and groups that it has versions for."""
        if self.file.name == "pdm.lock":
            known = self._content().get("metadata", {}).get("groups", needs.extras + needs.groups)
        elif self.file.name == "pylock.toml":
            known = [n for k in ("extras", "dependency-groups") for n in self._content().get(k, ())]
        else:
            return needs
        kept = {k: tuple(n for n in getattr(needs, k) if n in known) for k in ("extras", "groups")}
        return needs.model_copy(update=kept)

    def install(self, prefix: Path, needs: Needs, recipe: Recipe) -> None:
        """Into a virtual environment, whose other packages stay."""
        needs, python, compiles = self.covered(needs), prefix / "bin/python", recipe.compiles
        extras, groups = _each("--extra", needs.extras), _each("--group", needs.groups)
        environ = {**self.environ, **_NO_QUESTIONS, "VIRTUAL_ENV": str(prefix)}
        environ |= {"UV_LINK_MODE": "copy", "UV_COMPILE_BYTECODE": str(int(compiles))}
        with_uv = [uv_program(), "pip", "install", f"--python={python}", "--no-editable"]
        command: list[str | Path]
        if self.file.name != "uv.lock":  # With another index, uv would lock anew.
            environ |= for_uv(pip_settings(environ), installs=False)
        if self.file.name == "uv.lock":
            command = [
                *uv_for(self.file.parent),
                "sync",
                "--active",
                "--inexact",
                f"--python={python}",
            ]
            command += ["--no-install-project", "--no-editable", "--no-default-groups"]
            command += [*extras, *groups, *["--all-packages"] * bool(needs.members)]
        elif self.file.name == "poetry.lock":
            command = [*self._tool("poetry"), "install", "--no-root", "--no-interaction"]
            command += [f"--only={','.join(['main', *needs.groups])}", *["--compile"] * compiles]
            command += _each("--extras", needs.extras)
        elif self.file.name == "pdm.lock":
            # Its export needs no network, and uv installs that in a fraction of the time.
            export = [*self._tool("pdm"), "export", f"--output={prefix / 'pdm.txt'}"]
            export += _each("--group", (*needs.extras, *needs.groups)) or ["--prod"]
            run(export, self.folder, environ)
            command = [*with_uv, "--no-deps", "-r", prefix / "pdm.txt"]
        else:
            command = [*with_uv, "--preview-features=pylock", "-r", self.file.name]
            command += [*extras, *groups]
        before = self.versions()
        run(command, self.folder, environ)
        after = self.versions()
        # uv locks anew without a word. A project's own version is often out of date, and harmless.
        for name in sorted((before.keys() & after.keys()) - recipe.own.keys()):
            if before[name].isdisjoint(after[name]):
                said = f"{name} {', '.join(sorted(before[name]))}, which pyproject.toml rules out"
                raise StepError("", f"{self.file.name} is out of date: it has {said}.")

    def versions(self) -> dict[str, set[str]]:
        return locked_versions(self.file.name, self.file.read_text("utf-8", "replace"))

    def pixis_variables(self, name: str, home: Path) -> dict[str, str]:
        """Installs that environment under `home`, where it outlasts the checkout."""
        (self.folder / ".pixi").mkdir(exist_ok=True)
        place = ["pixi", "config", "set", "--local", "detached-environments", str(home)]
        run(place, self.folder, self.environ)
        run(["pixi", "install", "--environment", name], self.folder, self.environ)
        hook = ["pixi", "shell-hook", "--json", "--environment", name]
        said = run(hook, self.folder, self.environ, quiet=True)
        return dict(json.loads(said)["environment_variables"])

    def _tool(self, name: str) -> list[str]:
        """The user's own, or else the newest release, which reads the older ones' files."""
        return [name] if Toolbox(self.environ, self.folder).runs(name) else [*_tool_runner(), name]

    def _content(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.file.read_text("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise StepError("", f"{self.file.name} is not valid TOML: {error}") from error


def uv_for(folder: Path) -> list[str]:
    """Our own uv, unless the project requires another."""
    wanted = Pyproject.in_folder(folder).table("tool", "uv").get("required-version")
    if not wanted:
        return [uv_program()]
    return [*_tool_runner(), f"--from=uv{'==' * str(wanted)[0].isdigit()}{wanted}", "uv"]


def _tool_runner() -> list[str]:
    return [uv_program(), "tool", "run", f"--python={sys.executable}"]


def _each(flag: str, names: Iterable[str]) -> list[str]:
    return [f"{flag}={name}" for name in names]
