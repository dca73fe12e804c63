"""What one comparison was asked for on the command line."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from asvbot.choices import Hardware, LaunchMethod, Size
from asvbot.config.attributes import parse_attributes
from asvbot.config.conditions import Condition
from asvbot.config.settings import Pytest, words_of
from asvbot.errors import UsageError
from asvbot.model import MOST_SHARDS, Case, Shard, SideName, label_of
from asvbot.names import id_of, is_id, is_named


@dataclass(frozen=True)
class Options:
    config: Path | None = None
    settings: Path | None = None
    bench: Sequence[str] = ()
    # Names as the tables show them, or ids.
    cases: Sequence[str] = ()
    # "undecided" or "worst", where `cases` are those of the last run.
    of_last_run: str = ""
    backends: Sequence[str] = ()
    size: Size = Size.QUICK
    threshold: float | None = None
    budget: float | None = None
    hardware: Hardware | None = None
    sandbox: bool = False
    explain: bool = False
    # None leaves it to the settings.
    affected_only: bool | None = None
    uncommitted: bool = False
    also: Sequence[str] = ()
    # The ref whose settings and templates count, where that is not the base.
    rules_from: str | None = None
    # Wheels of the project that stand in for building it.
    wheels: Mapping[SideName, Path] = field(default_factory=dict)
    verbose: bool = False
    shard: Shard | None = None
    suite: str | None = None
    environments: Sequence[str] = ()
    # As NAME=VALUE.
    attributes: Sequence[str] = ()
    launch_method: LaunchMethod | None = None
    pass_env: Sequence[str] = ()
    # Base is the commit named, and not its merge base with head.
    exact: bool = False
    cold_l2: bool = False
    # Of both sides, or of neither.
    conditions: Mapping[SideName, Condition] = field(default_factory=dict)
    # Base is the latest release.
    since_release: bool = False
    # With `uncommitted`: head is also timed against the last such run's.
    previous: bool = True
    # For pytest. Each replaces the setting of its name.
    extras: Sequence[str] = ()
    groups: Sequence[str] = ()
    requirements: Sequence[str] = ()
    pytest_args: str | None = None

    def __post_init__(self) -> None:
        parse_attributes(self.attributes)
        for pattern in self.bench:
            try:
                re.compile(pattern)
            except re.error as error:
                message = f"--bench {pattern!r} is not a regular expression: {error}."
                raise UsageError(message) from error
        try:
            words_of(self.pytest_args)
        except ValueError as error:
            raise UsageError(f"--pytest-args {self.pytest_args!r}: {error}.") from error
        if self.exact and self.explain:
            raise UsageError("--explain bisects from the merge base, so it takes no --exact.")
        if self.threshold is not None and not 0 < self.threshold <= 1000:
            raise UsageError("--threshold takes a percentage above 0 and up to 1000.")
        if self.budget is not None and not self.budget > 0:
            raise UsageError("--budget takes a number of seconds above 0.")

    def selects(self, case: Case, gpu_backends: Sequence[str]) -> bool:
        is_wanted = self.selects_name(case.name, case.params, case.environment)
        return is_wanted and self.selects_backend(case.backend, gpu_backends)

    def selects_backend(self, backend: str, gpu_backends: Sequence[str]) -> bool:
        if self.hardware and (backend in gpu_backends) != (self.hardware is Hardware.GPU):
            return False
        return not self.backends or backend in self.backends

    def selects_name(self, name: str, params: Mapping[str, str], environment: str) -> bool:
        """Any one of `bench` and `cases` is enough."""
        label, (ids, names) = label_of(name, params.values()), self._ids_and_names
        return (
            not (self.bench or self.cases)
            or any(re.search(pattern, label) for pattern in self.bench)
            or any(is_named(wanted, name, params) for wanted in names)
            or bool(ids and id_of(environment, label) in ids)
        )

    @cached_property
    def _ids_and_names(self) -> tuple[set[str], list[str]]:
        return set(filter(is_id, self.cases)), [each for each in self.cases if not is_id(each)]

    def over(self, settings: Pytest) -> Pytest:
        names = {"extras": self.extras, "groups": self.groups, "requirements": self.requirements}
        given = {key: tuple(each) for key, each in names.items() if each}
        if self.pytest_args is not None:
            given["args"] = tuple(words_of(self.pytest_args))
        return settings.model_copy(update=given)

    def pytest_flags(self) -> list[str]:
        return [
            *(f"--extra={name}" for name in self.extras),
            *(f"--group={name}" for name in self.groups),
            *(f"--requirements={file}" for file in self.requirements),
            *([] if self.pytest_args is None else [f"--pytest-args={self.pytest_args}"]),
        ]

    def filter_flags(self) -> list[str]:
        return [
            *(f"--bench={pattern}" for pattern in self.bench),
            *(
                [f"--{self.of_last_run}"]
                if self.of_last_run
                else map("--case={}".format, self.cases)
            ),
            *(f"--backend={backend}" for backend in self.backends),
            *(f"--environment={spec}" for spec in self.environments),
            *([f"--hardware={self.hardware}"] if self.hardware else []),
            *(flag for flag in self.pytest_flags() if flag.startswith("--pytest-args")),
            *([f"--shard={self.shard}"] if self.shard else []),
        ]

    def flags(self) -> list[str]:
        """The flags that ask `asvbot compare` for the same again."""
        values = {
            "config": self.config,
            "suite": self.suite,
            "settings": self.settings,
            "launch-method": self.launch_method,
            "size": None if self.size is Size.QUICK else self.size,
            "threshold": self.threshold and f"{self.threshold:g}",
            "budget": self.budget and f"{self.budget:g}",
        }
        switches = {
            "explain": self.explain and not self.since_release,
            "affected-only": self.affected_only,
            "every-case": self.affected_only is False,
            "exact": self.exact or self.since_release,
            "cold-l2": self.cold_l2,
        }
        return [
            *dict.fromkeys([*self.filter_flags(), *self.pytest_flags()]),
            *(f"--{name}={value}" for name, value in values.items() if value is not None),
            *(f"--attribute={assignment}" for assignment in self.attributes),
            *(f"--pass-env={name}" for name in self.pass_env),
            *(f"--also={ref}" for ref in self.also),
            *(flag for side, each in self.conditions.items() for flag in each.flags(side)),
            *(f"--{name}" for name, is_on in switches.items() if is_on),
        ]


def parse_shard(text: str) -> Shard:
    found = re.fullmatch(r"\s*([0-9]{1,3})\s*/\s*([0-9]{1,3})\s*", text)
    if not (found and 1 <= int(found[1]) <= int(found[2]) <= MOST_SHARDS):
        raise UsageError(
            f"--shard takes I/N, such as 1/4, with I from 1 to N and N up to {MOST_SHARDS}; "
            f"not {text!r}."
        )
    return Shard(number=int(found[1]), count=int(found[2]))
