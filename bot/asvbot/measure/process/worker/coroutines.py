"""asv only creates the coroutine of an `async def`, which does none of its work. We await it."""

from __future__ import annotations

import contextlib
import functools
import inspect
import warnings
from collections.abc import Callable
from typing import Any


def _loop() -> Any:
    """The current one, so that a call can use what `setup` has opened."""
    import asyncio

    with warnings.catch_warnings(), contextlib.suppress(RuntimeError):
        warnings.simplefilter("ignore")  # Some versions warn that there was none.
        if not (loop := asyncio.get_event_loop()).is_closed():
            return loop
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop


def finished(result: Any) -> Any:
    return _loop().run_until_complete(result) if inspect.iscoroutine(result) else result


def finishing(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return finished(function(*arguments))

    return call
