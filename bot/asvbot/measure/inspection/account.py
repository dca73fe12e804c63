"""What one untimed call of a case showed, on one side."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import ConfigDict, Field

from asvbot.model import Frozen, Work


class Output(Frozen):
    shape: tuple[int, ...]
    dtype: str


class Account(Frozen):
    """Most of it comes from a suite's `asvbot_inspect`, which docs/suites.md explains."""

    model_config = ConfigDict(extra="forbid")

    kernels: Mapping[str, int] = {}
    # Their values are in `folder`, as 0.npy, 1.npy and so on.
    outputs: tuple[Output, ...] = ()
    folder: Path = Path()
    tolerance: Annotated[float, Field(ge=0)] | None = None
    references: tuple[str, ...] = ("numpy", "fallback")
    fallback: str | None = "fallback"
    reorder_is_kernel: bool = False
    work: Work | None = None
    clock: str = ""
    # Seconds, with any compiling and tuning.
    first_call: float | None = None
    threads: int | None = None
    error: str = ""
    # The bytes that it added to the process's peak.
    peak: int | None = None
    # About how many objects the garbage collector has to look at for it.
    collector_work: int | None = None
