"""Installs conda packages with py-rattler, so that a machine needs no conda of its own."""

import asyncio
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from asvbot.errors import AsvbotError

_RC_FILES = ("/etc/conda/.condarc", "/etc/conda/condarc", "~/.condarc", "~/.mambarc")
_ANACONDA = ("https://repo.anaconda.com/pkgs/main", "https://repo.anaconda.com/pkgs/r")
_FREE_THREADED = re.compile(r"^python[= ](3\.\d+)t(\.\*)?$")


def install(
    specs: Sequence[str], channels: Sequence[str], prefix: Path, warn: Callable[[str], None]
) -> None:
    """As in asv's `conda` type, conda-forge is always among the channels."""
    import rattler
    from rattler.exceptions import GatewayError

    rc, specs = _condarc(), [_FREE_THREADED.sub(r"python-freethreading \1.*", s) for s in specs]
    names = [*channels, *([] if "nodefaults" in channels else rc.get("channels") or ())]
    names = [name for name in dict.fromkeys([*names, "conda-forge"]) if name != "nodefaults"]

    async def solve(names: Sequence[str]) -> list[rattler.RepoDataRecord]:
        return await newest_solution(specs, list(dict.fromkeys(_urls(names, rc))))

    async def create() -> None:
        try:
            records = await solve(names)
        except GatewayError:
            if "defaults" not in names:
                raise
            records = await solve([name for name in names if name != "defaults"])
            warn("The conda channel `defaults` could not be read, and was left out.")
        await rattler.install(records, prefix, execute_link_scripts=True, show_progress=False)

    try:
        asyncio.run(create())
    except Exception as error:  # Its errors share no other base.
        raise AsvbotError(str(error)) from error


async def newest_solution(specs: Sequence[str], urls: Sequence[str]) -> list[Any]:
    """conda weighs all the packages asked for. rattler favours the first, at the cost of years
    to a later one, so it gets a second try with the oldest first."""
    import rattler
    from rattler.exceptions import SolverError

    solve = partial(rattler.solve, urls, virtual_packages=rattler.VirtualPackage.detect())
    try:
        first = await solve(specs)
    except SolverError:
        # conda's own default, `flexible`, also turns to a later channel only where it must.
        solve = partial(solve, channel_priority=rattler.ChannelPriority.Disabled)
        first = await solve(specs)

    def built_at(records: list[Any], spec: str) -> float:
        matching = filter(rattler.MatchSpec(spec).matches, records)
        return max((each.timestamp.timestamp() for each in matching if each.timestamp), default=0)

    second = await solve(sorted(specs, key=partial(built_at, first)))
    return max(first, second, key=lambda records: sum(built_at(records, spec) for spec in specs))


def _condarc() -> dict[str, Any]:
    rc: dict[str, Any] = {}
    for name in (*_RC_FILES, os.environ.get("CONDARC", "")):
        if (file := Path(name).expanduser()).is_file():
            try:
                rc |= yaml.safe_load(file.read_bytes()) or {}
            except (yaml.YAMLError, TypeError, ValueError) as error:
                raise AsvbotError(f"{file} is not a valid conda config: {error}") from error
    return rc


def _urls(names: Sequence[str], rc: dict[str, Any]) -> Iterator[str]:
    alias = str(rc.get("channel_alias") or "https://conda.anaconda.org").rstrip("/")
    for name in names:
        for each in (rc.get("default_channels") or _ANACONDA) if name == "defaults" else [name]:
            yield each if "://" in each or each.startswith(("/", ".")) else f"{alias}/{each}"
