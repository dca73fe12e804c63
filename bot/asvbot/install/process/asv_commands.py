"""The commands that build and install the project, where asv's own or the config's will not do."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

_INSTALL = "in-dir={env_dir} python -m pip install"
EVERY_WHEEL = "{wheel_files}"
_PROJECT = re.compile(r"(?:\.|\{build_dir\}|\{wheel_file\})/?(\[.*\])?")


def choose_commands(config: Any, wheel: str) -> None:
    if wheel:
        file = wheel.replace("{", "{{").replace("}", "}}")
        own = _with_wheel(_listed(config.install_command), file)
        config.build_command, config.install_command = [], [f"{_INSTALL} {shlex.quote(file)}", *own]
    if config.build_command is None:
        config.build_command = ["python -m pip wheel --no-deps -w {build_cache_dir} {build_dir}"]
    if config.install_command is None:
        # asv's own would reinstall the dependencies too, and so undo the matrix's pins.
        forced = f"{_INSTALL} --force-reinstall --no-deps {EVERY_WHEEL}"
        config.install_command = [forced, f"{_INSTALL} {EVERY_WHEEL}"]
        # The dependencies' wheels would be installed as the project's own.
        config.build_command = [
            re.sub(r"pip wheel (?!.*--no-deps)", "pip wheel --no-deps ", command)
            for command in _listed(config.build_command)
        ]


def _listed(commands: str | list[str] | None) -> list[str]:
    return [commands] if isinstance(commands, str) else commands or []


def _with_wheel(commands: list[str], wheel: str) -> Iterator[str]:
    """The config's `pip install`s, for the extras and other packages that they bring."""
    for command in commands:
        if not (parts := re.fullmatch(r"(.*pip3? install) (.*)", command)):
            continue
        words, wanted = shlex.split(parts[2]), []
        for before, word in zip(["", *words], words, strict=False):
            if word in ("-e", "--editable", "--force-reinstall"):
                continue
            if project := _PROJECT.fullmatch(word):
                word = wheel + (project[1] or "")
            elif re.search(r"^\.|\{|^[^:]*/", word) and not re.match("-[rc]|--(req|cons)", before):
                break  # Some other way to name the project, or what its build made.
            wanted.append(word)
        else:
            if wanted != [wheel]:
                yield f"{parts[1]} {shlex.join(wanted)}"
