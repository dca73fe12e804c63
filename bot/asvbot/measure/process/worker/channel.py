"""The worker's end of its socket: one line of JSON each way."""

from __future__ import annotations

import array
import dataclasses
import os
import re
import socket
from json import dumps, loads
from typing import Any

_SURROGATE = re.compile("[\ud800-\udfff]")


class Channel:
    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self._socket = socket.socket(fileno=descriptor)
        self._socket.settimeout(None)
        # The bot learns of this process's death from the socket's end, so no fork may hold it.
        os.register_at_fork(after_in_child=self._socket.close)

    def receive(self) -> tuple[str, dict[str, Any], list[int]] | None:
        """A request's name, its fields and its descriptors, or None once the bot is gone."""
        line, descriptors = b"", array.array("i")
        while not line.endswith(b"\n"):
            chunk, extras, _, _ = self._socket.recvmsg(8192, socket.CMSG_SPACE(8))
            if not chunk:
                return None
            line += chunk
            for _, _, packed in extras:
                descriptors.frombytes(packed)
        name, fields = loads(line)
        return name, fields, list(descriptors)

    def send(self, line: bytes) -> None:
        self._socket.sendall(line + b"\n")


def encode(status: str, value: object) -> bytes:
    """A byte that is not UTF-8 arrives as its escape, in plain text."""
    text = dumps([status, value], ensure_ascii=False, default=_fields)
    return _SURROGATE.sub(lambda match: f"\\\\u{ord(match[0]):x}", text).encode()


def _fields(value: object) -> dict[str, Any]:
    if not dataclasses.is_dataclass(value):
        raise TypeError(f"A {type(value).__name__} cannot be reported.")
    return vars(value)
