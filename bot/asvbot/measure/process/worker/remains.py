"""What some code leaves where the other side could meet it: files, and processes that live on.

Only files that Python itself opens are seen. The watch cannot be taken off a process again.
"""

from __future__ import annotations

import contextlib
import os
import re
import sys
from types import FrameType
from typing import Any

from . import forking, holdings, variables
from .messages import Remains

# By audit event, which argument is the path that it makes.
_MAKES = {"open": 0, "os.rename": 1, "os.link": 1, "os.symlink": 1, "sqlite3.connect": 0}
_SOCKETS = ("socket.bind", "socket.connect")
_EVENTS = frozenset((*_MAKES, *_SOCKETS, "os.mkdir", "os.remove", "os.rmdir", "os.truncate"))
_HARMLESS = re.compile(r"^/proc/|^/dev/null$|/__pycache__")
# These serve nobody but their parent.
_PRIVATE_CHILDREN = (b"resource_tracker", b"loky", b"forkserver")


class Watch:
    def __init__(self, suite: str, addresses_too: bool) -> None:
        self._suite = suite
        self._paths: set[str] = set()
        self._sockets = _SOCKETS * addresses_too
        self._addresses: set[str] = set()
        self._is_contained = True
        forking.adopt_orphans()
        sys.addaudithook(self._note)

    def remains(self) -> Remains:
        files = {address: address for address in self._addresses}
        for path in list(self._paths):
            # Two paths can be one file, and in the sandbox one path can be two.
            with contextlib.suppress(OSError):
                if os.path.isfile(path):
                    file, folder = os.stat(path), os.stat(os.path.dirname(path))
                    files[f"{file.st_dev} {file.st_ino}"] = path
                    files[f"{folder.st_dev} {folder.st_ino} {os.path.basename(path)}"] = path
        commands = filter(None, map(_command_of, forking.children()))
        has_server = any(all(name not in each for name in _PRIVATE_CHILDREN) for each in commands)
        return Remains(files, has_server, self._is_contained, holdings.has_accelerator())

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _EVENTS or (event == "open" and not arguments[2] & os.O_ACCMODE):
            return
        is_harmless = isinstance(arguments[0], int) or _HARMLESS.search(str(arguments[0]))
        is_ours = event == "os.mkdir" and variables.is_noting(sys._getframe())
        if is_harmless or is_ours or self._is_a_librarys_import(sys._getframe()):
            return
        self._is_contained = False
        if event in self._sockets:
            self._note_address(arguments[1])
        # A log that both sides add to does no harm.
        elif event in _MAKES and not (event == "open" and arguments[2] & os.O_APPEND):
            with contextlib.suppress(OSError, TypeError, ValueError):
                self._paths.add(os.path.abspath(os.fsdecode(arguments[_MAKES[event]])))

    def _note_address(self, address: Any) -> None:
        if isinstance(address, (str, bytes)):
            self._addresses.add(os.path.abspath(os.fsdecode(address)))
        elif len(address) > 1 and address[1]:  # For port 0 the kernel picks a free one.
            self._addresses.add(f"port {address[1]}")

    def _is_a_librarys_import(self, frame: FrameType | None) -> bool:
        """Such as one that fills a cache of fonts."""
        while frame and not frame.f_code.co_filename.startswith(self._suite):
            if frame.f_code.co_name == "<module>":
                return frame.f_back is not None
            frame = frame.f_back
        return False


def _command_of(pid: int) -> bytes:
    with contextlib.suppress(OSError), open(f"/proc/{pid}/cmdline", "rb") as command:
        return command.read()
    return b""
