"""Real PyTorch on the CPU, in which each operation is also a launch on the scripted card."""

import contextlib
import importlib.machinery
import importlib.util
import os
import sys

import scripted_card as card

others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
spec = importlib.machinery.PathFinder.find_spec("torch", others)
torch = sys.modules["torch"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(torch)


class OnCard(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, types, arguments=(), options=None):
        options = dict(options or {})
        if options.get("device") == "cuda":
            options["device"] = card.start() or "cpu"
        result, name = function(*arguments, **options), getattr(function, "__name__", "")
        if isinstance(result, torch.Tensor) and result.layout == torch.strided:
            has_cudnn = torch.backends.cudnn.enabled and name in ("conv2d", "batch_norm")
            card.launch(name, 2e-6 + result.nbytes * (1e-11 if has_cudnn else 2e-11))
            if has_cudnn and "CUDNN_LOGLEVEL_DBG" in os.environ:
                print("I! CuDNN (v91002) function cudnnBackendExecute() called:", flush=True)
        return result


@contextlib.contextmanager
def graph(captured, stream):
    captured.begin()
    try:
        yield
    finally:
        captured.end()


def is_available():
    """The stand-in starts with the first look for a card."""
    card.start()
    if not torch._C._len_torch_function_stack():
        OnCard().__enter__()
    return True


torch.backends.cuda.is_built = lambda: True
vars(torch.cuda).update(
    is_available=is_available,
    graph=graph,
    CUDAGraph=card.Graph,
    Stream=tuple,
    stream=contextlib.nullcontext,
    empty_cache=tuple,
)
