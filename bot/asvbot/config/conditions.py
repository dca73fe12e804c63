"""What one side is to have beside its commit: a Python, packages and variables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from packaging.requirements import InvalidRequirement, Requirement

from asvbot.config.pyproject import package_name
from asvbot.errors import UsageError
from asvbot.model import SideName


@dataclass(frozen=True)
class Condition:
    # As `--python` takes it.
    python: str = ""
    # By the package's name.
    requirements: Mapping[str, str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)

    def flags(self, side: SideName) -> list[str]:
        return [
            *[f"--{side}-python={self.python}"] * bool(self.python),
            *(f"--{side}-with={each}" for each in self.requirements.values()),
            *(f"--{side}-env={name}={value}" for name, value in self.variables.items()),
        ]


def parse_condition(
    side: SideName, python: str | None, requirements: Sequence[str], variables: Sequence[str]
) -> Condition:
    if python is not None and python.strip() in ("", "all"):
        raise UsageError(f"--{side}-python takes one Python, such as 3.13, 3.13t or a path.")
    wanted = {}
    for text in requirements:
        try:
            requirement = Requirement(text)
        except InvalidRequirement as error:
            raise UsageError(
                f"--{side}-with takes one requirement, such as 'numpy==1.26.*' or "
                f"'numpy @ file:///path/to/its.whl'; not {text!r}."
            ) from error
        if (name := package_name(requirement.name)) in wanted:
            raise UsageError(f"--{side}-with names {name} twice. Join its bounds with a comma.")
        wanted[name] = str(requirement)
    for text in variables:
        if not re.match(r"[A-Za-z_]\w*=", text, re.ASCII):
            raise UsageError(f"--{side}-env takes NAME=VALUE, not {text!r}.")
    values = {name: value for name, _, value in (each.partition("=") for each in variables)}
    return Condition((python or "").strip(), wanted, values)
