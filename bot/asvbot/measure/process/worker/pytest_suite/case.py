"""The call that a test hands to `benchmark`, while the test waits for its result."""

from __future__ import annotations

import contextlib
import dataclasses
import gc
import inspect
import itertools
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..clocks import Real
from ..coroutines import finished
from ..messages import Attributes
from ..source import repeat_of


@dataclass(frozen=True)
class Call:
    """In the words of `benchmark.pedantic`."""

    target: Callable[..., Any]
    args: Sequence[Any]
    kwargs: Mapping[str, Any]
    setup: Callable[..., Any] | None = None
    teardown: Callable[..., Any] | None = None
    rounds: int = 1
    warmup_rounds: int = 0
    iterations: int = 1

    @property
    def is_once(self) -> bool:
        """With nothing to put the state back, a second call may do other work than the first."""
        return not (self.setup or self.warmup_rounds) and self.rounds == self.iterations == 1


class PytestCase:
    """With `keeps_count`, it makes the calls that the test asks for and no more."""

    def __init__(
        self,
        call: Call,
        timer: Callable[[], float],
        disables_gc: bool,
        keeps_count: bool,
        asked: Mapping[str, Any],
    ) -> None:
        self._disables_gc = disables_gc
        self._call, self._timer, self._keeps_count, self._asked = call, timer, keeps_count, asked
        self._arguments: tuple[Sequence[Any], Mapping[str, Any]] = call.args, call.kwargs
        self._is_set_up = self._has_called = False
        self._result: Any = None
        self.instrument = self
        self.sets_up_each_call = bool(call.setup or call.teardown) and not keeps_count
        self.is_on_wall_clock = timer is Real.wall
        # For each slot, the seconds of one call.
        self.times: list[float] = []
        # Only the first call shows whether it gives a coroutine.
        self.is_async: bool | None = None
        if keeps_count:
            self._make_rounds(call.warmup_rounds)
            self.times.clear()

    @contextlib.contextmanager
    def set_up(self) -> Iterator[None]:
        """A `setup` that no call has followed serves the next one."""
        if self._call.setup or self._keeps_count:
            self._result = None  # `pedantic` does not time the freeing of what `setup` has made.
        if not self._is_set_up:
            self._arguments, self._is_set_up, self._has_called = self._from_setup(), True, False
        yield
        if self._has_called:
            self._is_set_up, (args, kwargs) = False, self._arguments
            if self._call.teardown:
                finished(self._call.teardown(*args, **kwargs))

    def attributes(self) -> Attributes:
        if self._keeps_count:
            return Attributes(self._call.iterations, repeat_of(self._call.rounds), warmup_time=0)
        usual = Attributes(warmup_time=None if sys.implementation.name == "cpython" else 1.0)
        asked = {**self._asked, "repeat": repeat_of(self._asked.get("repeat"))}
        asked["number"] = asked.get("number") or None
        if asked.get("warmup_time", 0) < 0:
            del asked["warmup_time"]
        return dataclasses.replace(usual, **asked)

    def call(self) -> None:
        self.measure(1)

    def inputs(self) -> list[object]:
        return [self._call.target, self._arguments]

    def own_account(self) -> dict[str, Any]:
        return {}

    def measure(self, calls: int) -> float:
        pauses_gc = self._disables_gc and gc.isenabled()
        self._has_called = True
        if pauses_gc:
            gc.disable()
        try:
            seconds = self._time_first(calls) if self.is_async is None else self._time(calls)
        finally:
            if pauses_gc:
                gc.enable()
        self.times.append(seconds / calls)
        return seconds

    def result(self) -> Any:
        """Of the last call."""
        self._make_rounds((self._call.rounds if self._keeps_count else 1) - len(self.times))
        return self._result

    def _time_first(self, calls: int) -> float:
        seconds = self._time(1)
        self.is_async = inspect.iscoroutine(first := self._result)
        if self.is_async:
            seconds += finished(self._time_awaited(lambda *_, **__: first, 1))
        return seconds + self._time(calls - 1) if calls > 1 else seconds

    def _time(self, calls: int) -> float:
        target, timer, (args, kwargs) = self._call.target, self._timer, self._arguments
        if self.is_async:
            return float(finished(self._time_awaited(target, calls)))
        loop = itertools.repeat(None, calls - 1)
        started = timer()
        # Any call may be the last, so its result is kept, and the one before is freed instead.
        self._result = None
        if args or kwargs:
            for _ in loop:
                target(*args, **kwargs)
        else:
            for _ in loop:
                target()
        self._result = target(*args, **kwargs)
        return float(timer() - started)

    async def _time_awaited(self, target: Callable[..., Any], calls: int) -> float:
        """The clock runs inside the event loop, and leaves out its start."""
        timer, (args, kwargs) = self._timer, self._arguments
        started = timer()
        self._result = None
        for _ in range(calls - 1):
            await target(*args, **kwargs)
        self._result = await target(*args, **kwargs)
        return float(timer() - started)

    def _make_rounds(self, rounds: int) -> None:
        for _ in range(rounds):
            with self.set_up():
                self.measure(self._call.iterations)

    def _from_setup(self) -> tuple[Sequence[Any], Mapping[str, Any]]:
        setup, args, kwargs = self._call.setup, self._call.args, self._call.kwargs
        if setup is None:
            return args, kwargs
        # CodSpeed hands it the call's arguments, and pytest-benchmark does not.
        made = setup(*args, **kwargs) if (args or kwargs) and _needs_arguments(setup) else setup()
        made = finished(made)
        if made and (args or kwargs):
            raise TypeError("`pedantic` got `args` or `kwargs`, and its `setup` returns them too.")
        return made or (args, kwargs)


def _needs_arguments(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return True
    except ValueError:  # A builtin may have no signature.
        pass
    return False
