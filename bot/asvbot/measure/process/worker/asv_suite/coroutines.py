"""asv only creates the coroutine of an `async def`, which does none of its work. We await it."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any


@functools.lru_cache(maxsize=None)
def _loop() -> Any:
    """One for the process, so that a call can use what `setup` has opened."""
    import asyncio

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
