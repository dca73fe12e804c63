"""What one comparison was asked for on the command line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from asvbot.errors import UsageError
from asvbot.model import Case, Hardware, Size


@dataclass(frozen=True)
class Options:
    config: Path | None = None
    settings: Path | None = None
    bench: Sequence[str] = ()
    backends: Sequence[str] = ()
    size: Size = Size.QUICK
    threshold: float | None = None
    budget: float | None = None
    hardware: Hardware | None = None
    sandbox: bool = False

    def __post_init__(self) -> None:
        for pattern in self.bench:
            try:
                re.compile(pattern)
            except re.error as error:
                message = f"--bench {pattern!r} is not a regular expression: {error}."
                raise UsageError(message) from error
        if self.threshold is not None and not 0 < self.threshold <= 1000:
            raise UsageError("--threshold takes a percentage above 0 and up to 1000.")
        if self.budget is not None and not self.budget > 0:
            raise UsageError("--budget takes a number of seconds above 0.")

    def selects(self, case: Case, gpu_backends: Sequence[str]) -> bool:
        if self.hardware and (case.backend in gpu_backends) != (self.hardware is Hardware.GPU):
            return False
        named = not self.bench or any(re.search(pattern, case.label) for pattern in self.bench)
        return named and (not self.backends or case.backend in self.backends)

    def filter_flags(self) -> list[str]:
        return [
            *(f"--bench={pattern}" for pattern in self.bench),
            *(f"--backend={backend}" for backend in self.backends),
            *([f"--hardware={self.hardware}"] if self.hardware else []),
        ]

    def flags(self) -> list[str]:
        """The flags that ask `asvbot compare` for the same again."""
        values = {
            "config": self.config,
            "settings": self.settings,
            "size": None if self.size is Size.QUICK else self.size,
            "threshold": self.threshold and f"{self.threshold:g}",
            "budget": self.budget and f"{self.budget:g}",
        }
        return [*self.filter_flags(), *(f"--{k}={v}" for k, v in values.items() if v is not None)]
