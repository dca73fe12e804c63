"""What the bot asks of the process in which asv builds one commit, and what comes back."""

from collections.abc import Mapping
from typing import Any

from asvbot.model import Environment, Frozen, Text

CONDA_TYPES = ("conda", "mamba", "micromamba", "rattler")


class Selection(Frozen):
    """What stands in for the config's `environment_type`, `pythons` and `include`."""

    type: str
    pythons: tuple[str, ...] = ()
    include: tuple[dict[str, Any], ...] = ()
    # Only the environment of this name.
    name: str = ""


class Order(Frozen):
    selections: tuple[Selection, ...]
    # The benchmarks will not be able to write bytecode.
    compiles: bool
    # In place of the config's.
    install_command: list[str] | None = None

    @property
    def installs_nothing(self) -> bool:
        return all(each.type.startswith("existing") for each in self.selections)


class Failure(Frozen):
    command: Text = ""
    # Its end, or the error's own text.
    output: Text


class Built(Frozen):
    """One entry of the matrix."""

    entry: Environment
    failure: Failure | None = None
    executable: str = ""
    site_packages: str = ""
    # Not `str`, which would refuse a byte that is not UTF-8. The cache must hold no credential,
    # so a variable that came with one is stored as None.
    environ: Mapping[Any, Any] = {}
    packages: Mapping[Text, Text] = {}
    installed: bool = False
    is_editable: bool = False

    def given(self, environ: Mapping[str, str]) -> "Built":
        whole = {k: environ.get(k, "") if v is None else v for k, v in self.environ.items()}
        return self.model_copy(update={"environ": whole})


class Result(Frozen):
    config_error: Text = ""
    builds: tuple[Built, ...] = ()
    # Why asv passed over other entries.
    unavailable: tuple[Text, ...] = ()
    warnings: tuple[Text, ...] = ()
