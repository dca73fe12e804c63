"""What the bot asks of the process that installs one side, and what comes back."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from asvbot.install.manifest import Manifest
from asvbot.model import Environment, Frozen, Text

CONDA_TYPES = ("conda", "mamba", "micromamba", "rattler")


class _Message(Frozen):
    """Through the standard library, which keeps a byte that is not UTF-8."""

    @classmethod
    def read(cls, file: Path) -> Self:
        return cls.model_validate(json.loads(file.read_bytes()))

    def write(self, file: Path) -> None:
        file.write_text(json.dumps(self.model_dump(), default=os.fspath), "ascii")


class Selection(Frozen):
    """What stands in for the config's `environment_type`, `pythons` and `include`."""

    type: str
    pythons: tuple[str, ...] = ()
    include: tuple[dict[str, Any], ...] = ()
    # Only the environment of this name.
    name: str = ""


class Needs(Frozen):
    """What pytest's tests need beside the project."""

    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    # Requirements that the commit's own tool does not know of, by where they are declared.
    listed: Mapping[str, tuple[str, ...]] = {}
    # What the project's own job installs by name.
    beside: tuple[str, ...] = ()
    # Other packages of the repository that the tests import.
    members: tuple[str, ...] = ()


class Recipe(Frozen):
    """Equal for commits that can take turns in one environment."""

    selections: tuple[Selection, ...]
    # The benchmarks will not be able to write bytecode.
    compiles: bool
    # From the repository's root, if the versions come from one.
    lock: str = ""
    # The folder of each of the repository's own packages, by its name.
    own: Mapping[str, str] = {}
    # None for a suite of asv's, whose config says it all.
    needs: Needs | None = None
    # By name, the user's requirements and variables. They overrule the project's.
    requirements: Mapping[str, str] = {}
    variables: tuple[str, ...] = ()

    @property
    def installs_nothing(self) -> bool:
        return all(each.type.startswith("existing") for each in self.selections)


class InstallRequest(_Message):
    recipe: Recipe
    config: Path
    project: str
    subdir: str
    repository: Path
    commit: str
    # To be copied, and not built in.
    checkout: Path | None
    wheel: Path | None
    # All that it may write to.
    folder: Path
    # By environment: versions to go back to, as far as the requirements allow.
    preferred: Mapping[str, Mapping[str, str]] = {}


class Failure(Frozen):
    command: Text = ""
    # Its end, or the error's own text.
    output: Text
    # Where the requirements that conflict are declared.
    conflicting: tuple[Text, ...] = ()


class Built(Frozen):
    """One entry of the matrix."""

    entry: Environment
    failure: Failure | None = None
    executable: str = ""
    site_packages: str = ""
    # Not `str`, which would refuse a byte that is not UTF-8. The cache must hold no credential,
    # so a variable that came with one is stored as None.
    environ: Mapping[Any, Any] = {}
    manifest: Manifest = Manifest()
    # The lock file that the versions come from, if any.
    lock: str = ""
    installed: bool = False
    is_editable: bool = False

    def given(self, environ: Mapping[str, str]) -> "Built":
        whole = {k: environ.get(k, "") if v is None else v for k, v in self.environ.items()}
        return self.model_copy(update={"environ": whole})


class Result(_Message):
    config_error: Text = ""
    builds: tuple[Built, ...] = ()
    # Why asv passed over other entries.
    unavailable: tuple[Text, ...] = ()
    warnings: tuple[Text, ...] = ()
    preferred: Mapping[str, Mapping[str, str]] = {}
