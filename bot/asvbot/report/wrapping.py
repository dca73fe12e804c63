"""Text that fits the terminal. A pipe or a log gets 80 columns, or `COLUMNS`."""

import shutil
import textwrap


def columns() -> int:
    return max(40, shutil.get_terminal_size().columns)


def wrapped(text: str) -> str:
    """A line goes on beneath its own start, a little further in."""
    lines, width = [], columns()
    for line in text.splitlines():
        indent = " " * min(len(line) - len(line.lstrip()) + 2, width // 2)
        lines.append(textwrap.fill(line, width, subsequent_indent=indent, break_on_hyphens=False))
    return "\n".join(lines)
