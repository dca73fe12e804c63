"""What the backends need of PyTorch and CuPy alike. Neither is imported before a case has."""

from __future__ import annotations

import sys
from typing import Any, Callable

import numpy as np


def framework_of(tensor: Any) -> str:
    """`torch` or `cupy`, also for a subclass of theirs. Else empty."""
    packages = (str(each.__module__).partition(".")[0] for each in type(tensor).__mro__)
    return next((each for each in packages if each in ("torch", "cupy")), "")


def to_numpy(output: Any) -> Any:
    if framework_of(output) == "torch":
        tensor = output.int_repr() if output.is_quantized else output.detach().to_dense()
        is_foreign = tensor.is_floating_point() and str(tensor.dtype) != "torch.float16"
        is_narrow = is_foreign and tensor.element_size() < 4
        return (tensor.float() if is_narrow else tensor).numpy(force=True)
    output = output.toarray() if hasattr(output, "toarray") else output
    return output.get() if hasattr(output, "get") else np.asarray(output)


def forget_earlier_cases(on_cuda: bool) -> None:
    """A process serves many cases, and each is to run as it would in one of its own."""
    # After a second shape it would compile for any shape, and after eight stop compiling.
    if "torch._dynamo" in sys.modules:
        sys.modules["torch"].compiler.reset()
    if on_cuda and "torch" in sys.modules:
        sys.modules["torch"].cuda.empty_cache()
    if on_cuda and "cupy" in sys.modules:
        sys.modules["cupy"].get_default_memory_pool().free_all_blocks()


def threads() -> int | None:
    return int(sys.modules["torch"].get_num_threads()) if "torch" in sys.modules else None


def captured_by_torch(call: Callable[[], Any], times: int) -> Callable[[], Any]:
    cuda = sys.modules["torch"].cuda
    graph, stream = cuda.CUDAGraph(), cuda.Stream()
    with cuda.stream(stream):
        call()  # Libraries make a workspace for each stream.
    with cuda.graph(graph, stream=stream):
        for _ in range(times):
            call()
    replay: Callable[[], Any] = graph.replay
    return replay


def graph_by_cupy(call: Callable[[], Any], times: int) -> tuple[Any, Any]:
    """With its stream, for which CuPy's pool keeps the memory that the graph writes."""
    with sys.modules["cupy"].cuda.Stream(non_blocking=True) as stream:
        call()
        stream.synchronize()
        stream.begin_capture()
        try:
            for _ in range(times):
                call()
        finally:
            graph = stream.end_capture()
    return graph, stream


def captured_by_cupy(call: Callable[[], Any], times: int) -> Callable[[], Any]:
    both = graph_by_cupy(call, times)
    return lambda: both[0].launch()
