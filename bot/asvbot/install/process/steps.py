"""Runs one step of an install, and says what went wrong in it."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from asvbot.config.pyproject import package_name
from asvbot.host.credentials import redacted
from asvbot.install.requests import Failure

_MOST_OUTPUT = 200_000
_CONFLICT = re.compile(r"No solution found.*|The conflict is caused by:.*|conflicting URLs.*", re.S)
_WITH_VERSION = re.compile(r"(\w[\w.-]*)(?:\[[^]]*\]|\{[^}]*\})* ?[<>=!~]")


class StepError(Exception):
    """Its arguments are what was being done, as a command, and what went wrong."""


def run(
    command: Sequence[str | Path], cwd: Path, environ: Mapping[str, str], quiet: bool = False
) -> str:
    """Gives its output, which also goes to the log as it comes. If `quiet`, only its errors do."""
    words = list(map(str, command))
    shown, lines = shlex.join([os.path.basename(words[0]), *words[1:]]), []
    print("$", shown.partition("\n")[0], flush=True)
    errors = None if quiet else subprocess.STDOUT
    with subprocess.Popen(
        words, cwd=cwd, env=environ, stdout=subprocess.PIPE, stderr=errors, process_group=0
    ) as process:
        try:
            for line in process.stdout or ():
                lines.append(line.decode(errors="replace"))
                print(lines[-1] * (not quiet), end="", file=sys.stderr, flush=True)
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    if process.returncode:
        raise StepError(shown, "".join(lines).strip() or f"status {process.returncode}")
    return "".join(lines)


def copy_checkout(checkout: Path, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(checkout, folder, symlinks=True)


def failure(
    command: str, output: str, declared: Mapping[str, Iterable[str]], names: Mapping[str, str]
) -> Failure:
    """`declared` has each source's requirements. `names` has what to call our folders."""
    conflict = _CONFLICT.search(output)
    at_odds = set(map(package_name, _WITH_VERSION.findall(conflict[0] if conflict else "")))
    conflicting = [
        f"{source} has {line.strip()}"
        for source, lines in declared.items()
        for line in lines
        if (name := re.match(r"\s*(\w[\w.-]*)\S*?\s*[(<>=!~@]", line))
        and package_name(name[1]) in at_odds
    ]
    texts = [redacted(command), redacted(output)[-_MOST_OUTPUT:], *map(redacted, conflicting)]
    for pattern, folder in names.items():
        texts = [re.sub(pattern, folder, text) for text in texts]
    return Failure(command=texts[0], output=texts[1], conflicting=tuple(texts[2:]))
