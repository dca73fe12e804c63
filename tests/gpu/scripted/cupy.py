"""A stand-in for CuPy. NumPy computes, and each operation is a launch on the scripted card."""

import contextlib
import importlib
import sys
from types import SimpleNamespace

import numpy as _np
import scripted_card as _card

ufunc, exp, negative = _np.ufunc, _np.exp, _np.negative
_accelerators = {"routine": [], "reduction": []}


def __getattr__(name):
    return getattr(_np, name)


def _launch(name, arrays, seconds_for_a_byte=1e-12):
    arrays = [each for each in arrays if isinstance(each, _np.ndarray)]
    _card.compile_once(f"{name}-{arrays[0].dtype if arrays else ''}")
    _card.launch(name, 2e-6 + seconds_for_a_byte * sum(each.nbytes for each in arrays))


def _plain(value):
    if isinstance(value, (tuple, list)):
        return type(value)(map(_plain, value))
    return value.view(_np.ndarray) if isinstance(value, ndarray) else value


def asarray(value, dtype=None):
    _card.start()
    return _np.asarray(value, dtype).view(ndarray)


def _made_by(make):
    return lambda *arguments, **options: asarray(make(*arguments, **options))


empty, zeros, linspace, resize = map(_made_by, (_np.empty, _np.zeros, _np.linspace, _np.resize))


class ndarray(_np.ndarray):
    def __array_ufunc__(self, function, method, *inputs, **options):
        name, pace = f"cupy_{function.__name__}", 1e-12
        if method != "__call__":
            name = name.replace("add", "sum")
            is_along_rows = method == "accumulate" or options.get("axis") != 0
            if _accelerators["routine"] and is_along_rows:
                name = "_ZN3cub18DeviceReduceKernelE"
            elif _accelerators["reduction"] and is_along_rows:
                name = name.replace("cupy", "cupy_cub")
            else:
                pace *= 3
        _launch(name, inputs, pace)
        options = {key: _plain(value) for key, value in options.items()}
        result = getattr(function, method)(*_plain(inputs), **options)
        return tuple(map(asarray, result)) if isinstance(result, tuple) else asarray(result)

    def get(self):
        _card.wait()
        return _plain(self)


def RawKernel(source, name, options):
    """Only the two forms of the cross entropy."""

    def call(grid, block, arguments):
        probabilities, labels, losses = _plain(arguments[:3])
        _launch(name, arguments, 1e-12 if "cub" in name else 4e-12)
        losses[:] = -(labels * _np.log(probabilities)).sum(axis=1, dtype=losses.dtype)

    return call


def ElementwiseKernel(inputs, outputs, body, name):
    """Only the square root that takes a number of steps."""
    latest = [None, None]

    def call(x, steps):
        _launch(name, [x], steps * 5e-13)
        if latest[0] is not x:
            latest[:] = x, asarray(_np.sqrt(_plain(x)))
        return latest[1]

    return call


class _Stream(contextlib.nullcontext):
    def __init__(self, non_blocking):
        super().__init__(self)
        self._graph = _card.Graph()
        self.begin_capture, self.end_capture = self._graph.begin, self._graph.end
        self.synchronize = _card.wait


def get_default_memory_pool():
    return SimpleNamespace(free_all_blocks=tuple, total_bytes=int)


cuda = SimpleNamespace(
    Stream=_Stream,
    runtime=SimpleNamespace(getDeviceCount=_card.start, CUDARuntimeError=ConnectionError),
)
_core = SimpleNamespace(
    set_routine_accelerators=lambda names: _accelerators.update(routine=names),
    set_reduction_accelerators=lambda names: _accelerators.update(reduction=names),
)


class _SciPy:
    @staticmethod
    def find_spec(name, *_):
        if name.startswith("cupyx.scipy.") or name in ("cupyx", "cupyx.scipy"):
            return importlib.util.spec_from_loader(name, _SciPy, is_package=True)
        return None

    @staticmethod
    def create_module(spec):
        return None

    @staticmethod
    def exec_module(module):
        if module.__name__.count(".") == 2:
            module.__getattr__ = importlib.import_module(module.__name__[6:]).__getattribute__


sys.meta_path.append(_SciPy)
