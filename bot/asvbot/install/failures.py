"""Says in a few lines why a build failed, and what to try."""

import re
import textwrap
from pathlib import Path

from asvbot.errors import AsvbotError
from asvbot.install.requests import Failure

_MOST_LINES, _WIDEST = 6, 300
_TELLING = re.compile(r"(error|exception|fatal)\b.*:|not found|no such file|cannot|conflict", re.I)
# What pip, build and Python say around any error.
_WRAPPING = re.compile(
    r"subprocess-exited-with-error|originates from a subprocess|did not run successfully"
    r"|See above for|issue with the package mentioned|metadata-generation-failed|^raise |^File \""
    r"|Failed (building|to build)|Backend subprocess exited|^(WARNING|DEPRECATION|Link req)"
    r"|^warning:|^Using Python"
    r"|Warning:|^Traceback|^(full command|cwd):|^\[end of output|^exit code|Ignored the following"
    r"|^[~^]+$|^exec\("
)
_MISSING = r"No module named|BackendUnavailable|Could not find '"
_FOR_ASV = {
    "timed out$": "Raise `install_timeout` in the config.",
    "wheel_file} not available": "Have `build_command` put a wheel in {build_cache_dir}.",
    _MISSING: "Add what is missing to the config's `matrix`, or to the build requirements.",
    r"is not installable|does not appear to be a Python project|Neither 'setup.py'": (
        "Point the config's `repo` and `repo_subdir` at the project, or run asvbot "
        "in the project's repository, with --suite."
    ),
}
_ADVICE = {
    "lock is out of date|changed significantly since": "Update the lock file, and commit it.",
    r"NewConnectionError|ProxyError|SSLError|error sending request|Temporary failure in name": (
        "Check the network, and the addresses of the package index and the channels."
    ),
    r"requires a different Python|No interpreter found|candidates were found for python "
    r"|does not satisfy Python|incompatible with the project's Python": (
        "Choose another Python with --python."
    ),
    r"No matching distribution|ResolutionImpossible|Cannot solve|No candidates were found"
    r"|No solution found": (
        "Correct that requirement, or choose a Python that it has a release for, with --python."
    ),
    r"\.h(pp)?'?:? (No such file|file not found)|Dependency \S+ not found|valid pkg-config": (
        "Install that library's headers."
    ),
    r"command '\S+' failed: No such file|Unknown compiler|No such file.*'\S*(cc|\+\+|clang)'": (
        "Install a compiler, or give built wheels with --base-wheel and --head-wheel."
    ),
    _MISSING: "Add what is missing to the project's build requirements.",
}
_IF_BASE_BUILDS = "Base builds, so look for the cause in what differs on head."
_OTHERWISE = (
    "Run that command in a checkout. To do without a build: --base-wheel and --head-wheel, "
    "or -E existing:PYTHON."
)


class BuildError(AsvbotError):
    def __init__(self, message: str, log: Path) -> None:
        super().__init__(message)
        self.log = log


def explained(
    failure: Failure, subject: str, log: Path, base_builds: bool = False, is_asvs: bool = True
) -> BuildError:
    signs = _ADVICE | (_FOR_ASV if is_asvs else {})
    fitting = (text for sign, text in signs.items() if re.search(sign, failure.output, re.M))
    advice = next(fitting, _IF_BASE_BUILDS if base_builds else _OTHERWISE)
    if len(failure.conflicting) > 1:
        advice = f"Make these agree: {'; '.join(failure.conflicting[:_MOST_LINES])}."
    parts = {
        "Command": failure.command[: 2 * _WIDEST],
        "Error": "\n".join(line[:_WIDEST] for line in _error_lines(failure.output)),
        "Try": advice,
        "Log": str(log),
    }
    lines = [
        f"  {name + ':':<9}{textwrap.indent(text, ' ' * 11).lstrip()}"
        for name, text in parts.items()
        if text
    ]
    return BuildError("\n".join([f"The build of {subject} failed.", *lines]), log)


def _error_lines(output: str) -> list[str]:
    lines = dict.fromkeys(filter(None, (line.strip() for line in output.splitlines())))
    own = [line for line in lines if not _WRAPPING.search(line)]
    if len(own) <= _MOST_LINES:
        return own
    # A compiler's first error is the cause, as is a traceback's last line.
    telling = [line for line in own[:-1] if _TELLING.search(line)] + own[-1:]
    half = _MOST_LINES // 2
    return list(dict.fromkeys(telling[:half] + telling[-half:])) if telling[1:] else own[-half:]
