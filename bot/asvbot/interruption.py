"""Ctrl-C and its kin. Work that has results to report is asked to wind up; any other unwinds."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType

_received: list[int] = []
_wind_ups: list[Callable[[], object]] = []


class Interrupted(BaseException):
    """Unwinding ends the workers and frees the cached environments."""


def listen() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # A shell has a background job ignore Ctrl-C, and nohup the loss of its terminal.
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _on_signal)


def received() -> int:
    """The first signal's number, or 0."""
    return _received[0] if _received else 0


def wind_up_with(stop: Callable[[], object]) -> None:
    """From now on a first signal only calls `stop`, so that the results still get written."""
    _wind_ups[:] = [stop]


@contextmanager
def unwinding() -> Iterator[None]:
    """A signal ends this block at once, and what follows it still runs."""
    waiting, _wind_ups[:] = _wind_ups[:], []
    try:
        with suppress(Interrupted):
            yield
    finally:
        _wind_ups[:] = waiting


def _on_signal(number: int, _frame: FrameType | None) -> None:
    _received.append(number)
    if len(_received) == 1 and _wind_ups:
        _wind_ups[-1]()
    # `timeout` signals twice, and so do a terminal and a supervisor. Only a person insists.
    elif len(_received) == 1 or _received.count(signal.SIGINT) > 1:
        raise Interrupted
