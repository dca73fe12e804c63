"""asv and pytest's plugins only create a coroutine, which does none of its work. We await it."""

from __future__ import annotations

import contextlib
import functools
import inspect
import warnings
from collections.abc import Callable, Iterator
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


@contextlib.contextmanager
def _idle_loop() -> Iterator[Any]:
    """An async test waits for us inside its loop. That is made to look idle meanwhile."""
    import asyncio

    running: Any = asyncio._get_running_loop()
    if running is None:
        yield _loop()
        return
    with contextlib.ExitStack() as undo:
        if task := asyncio.current_task():
            asyncio._leave_task(running, task)
            undo.callback(asyncio._enter_task, running, task)
        asyncio._set_running_loop(None)
        undo.callback(asyncio._set_running_loop, running)
        if not isinstance(running, asyncio.BaseEventLoop):  # uvloop's cannot be entered again.
            yield undo.enter_context(contextlib.closing(asyncio.new_event_loop()))
            return
        state = vars(running)
        undo.callback(state.update, _thread_id=state["_thread_id"], _stopping=state["_stopping"])
        state.update(_thread_id=None, _stopping=False)
        # The turn that we interrupt has counted its callbacks, and will take as many.
        for _ in state["_ready"]:
            undo.callback(lambda: running.call_soon(lambda: None))
        yield running


def finished(result: Any) -> Any:
    if not inspect.iscoroutine(result):
        return result
    with _idle_loop() as loop:
        return loop.run_until_complete(result)


def finishing(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return finished(function(*arguments))

    return call
