"""What pytest reports of a failure or a skip, as text."""

from __future__ import annotations

import re
from typing import Any

from ..source import MACHINERY

# As `--tb=short` shows one, with its lines of source.
_FRAME = re.compile(r"^(\S.*):\d+: in \S+\n(?:    .*\n)*", re.MULTILINE)


def text_of(report: Any) -> str:
    """With the cause in its last line."""
    text = _FRAME.sub(lambda f: "" if MACHINERY.search(f[1]) else f[0], report.longreprtext)
    lines = text.strip().splitlines()
    crash = getattr(report.longrepr, "reprcrash", None)
    marked = [line[1:].strip() for line in lines if line.startswith("E  ")]
    cause = crash.message.partition("\n")[0] if crash else "".join(marked[-1:])
    is_there = not cause or lines[-1].endswith(cause)
    return "\n".join([*lines[: len(lines) - bool(cause and is_there)], cause]).strip()


def reason_of(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return f"{text_of(report)}\nIt is marked as expected to fail. {report.wasxfail}".strip()
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
    return str(reason).replace("Skipped: ", "", 1)
