"""When work has to end, in every thread that does it."""

import math
import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class OutOfTime(Exception):
    pass


class Deadline:
    def __init__(self, seconds: float = math.inf, within: "Deadline | None" = None) -> None:
        self._at, self._outer = time.monotonic() + seconds, within

    @property
    def seconds_left(self) -> float:
        own = self._at - time.monotonic()
        return min(own, self._outer.seconds_left) if self._outer else own

    def share(self, fraction: float = 1.0) -> "Deadline":
        """Of the time that is left. To cancel it leaves this one as it is."""
        return Deadline(fraction * self.seconds_left, within=self)

    def cancel(self) -> None:
        self._at = -math.inf


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int, deadline: Deadline
) -> Generator[Result, None, None]:
    """Results as they come. An exception in any thread, this one too, cancels the deadline."""
    with ThreadPoolExecutor(threads) as pool:
        futures = {pool.submit(work, item) for item in items}
        try:
            for future in as_completed(futures):
                futures.remove(future)
                yield future.result()
        except BaseException:
            deadline.cancel()
            pool.shutdown(cancel_futures=True)
            for error in (future.exception() for future in futures if not future.cancelled()):
                if error and not isinstance(error, OutOfTime):
                    raise error from None
            raise
