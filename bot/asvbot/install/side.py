"""What is to be installed. Nothing after the install cares in what two sides differ."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from asvbot.config.conditions import Condition
from asvbot.config.options import Options
from asvbot.config.settings import Pytest, Settings
from asvbot.errors import UsageError
from asvbot.host.child_env import SCREEN, child_environment
from asvbot.host.credentials import holds_secret
from asvbot.model import SideName


@dataclass(frozen=True)
class Side:
    commit: str
    # As `-E` takes them. With none, the project chooses its Python.
    environments: Sequence[str]
    # The extras, groups and requirement files that the user names for pytest.
    packages: Pytest
    environ: Mapping[str, str]
    # It stands in for building the commit.
    wheel: Path | None
    sandbox: bool
    # It overrules the project. `environments` and `environ` already follow it.
    condition: Condition

    @cached_property
    def wheel_content(self) -> str | None:
        if not self.wheel:
            return None
        with self.wheel.open("rb") as wheel:
            return hashlib.file_digest(wheel, "sha256").hexdigest()


Sides = Mapping[SideName, Side]


def sides_of(commits: Mapping[SideName, str], settings: Settings, options: Options) -> Sides:
    environ = child_environment([*settings.pass_env, *options.pass_env])
    environ = {k: v for k, v in environ.items() if not (options.sandbox and k in SCREEN)}
    environ["ASVBOT_SIZE"] = options.size.value
    if options.cold_l2 or settings.cold_l2:
        environ["ASVBOT_COLD_L2"] = "1"
    specs, packages = options.environments or settings.environments, options.over(settings.pytest)
    sides = {}
    for name, commit in commits.items():
        own = options.conditions.get(name, Condition())
        new = own.variables.keys() - environ.keys()
        for variable in (each for each in new if holds_secret(each, own.variables[each])):
            raise UsageError(
                f"{variable} looks like a secret, and the report would show its value. If it is "
                f"none, export it with any value, and add --pass-env {variable}."
            )
        sides[name] = Side(
            commit,
            _with_python(specs, own.python),
            packages,
            {**environ, **own.variables},
            options.wheels.get(name),
            options.sandbox,
            own,
        )
    return sides


def _with_python(specs: Sequence[str], python: str) -> Sequence[str]:
    """Each type of environment stays."""
    kinds = (re.sub(r"(:|-py).*|^(\d|py|all$|same$|.*/).*", "", each) for each in specs or [""])
    return [f"{kind}:{python}" for kind in dict.fromkeys(kinds)] if python else specs
