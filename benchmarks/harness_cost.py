"""What the catalogue's harness adds to a call. Run it with a Python that has the frameworks."""

import sys
import timeit
from collections.abc import Callable
from typing import Any

from asvbot_ops.harness import Operator, benchmarks

_CALLS, _REPEATS = 20_000, 15


def _quickest(*calls: Callable[[], Any]) -> list[float]:
    turns = [[timeit.timeit(call, number=_CALLS) for call in calls] for _ in range(_REPEATS)]
    return [min(times) / _CALLS for times in zip(*turns, strict=True)]


def _nothing(*inputs: Any) -> Any:
    return inputs


def main(backend: str) -> None:
    row = Operator("empty", _nothing, _nothing, quick=(1,), torch=_nothing, gradients=())
    case: Any = benchmarks(row)["empty"]()
    case.time_forward.setup(backend, row.quick)
    # A caller of MXNet has to wait for it too.
    wait = sys.modules["mxnet"].nd.waitall if "mxnet" in sys.modules else None
    alone = (lambda: (_nothing(), wait())) if wait else (lambda: _nothing())
    timed, bare = _quickest(lambda: case.time_forward(backend, row.quick), alone)
    print(f"{backend}: {(timed - bare) * 1e6:.2f} µs")


if __name__ == "__main__":
    main(sys.argv[1])
