"""One row of the catalogue."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass, field
from typing import Any, Callable, Iterable, Mapping, Sequence, Tuple

import numpy as np

Shape = Tuple[int, ...]
Arrays = Sequence[Any]
# It has eight bits, and a sum of rounded terms loses a few of them.
BFLOAT16_TOLERANCE = 0.1
# The tile's length is a prime, so that no row or column has a value twice.
_MOST_DRAWN, _TILE = 1 << 21, 262_139


def uniform(*shape: int, low: float = -1.0, high: float = 1.0, seed: int = 0) -> Any:
    """The same values in every process, far from denormals and infinities."""
    return np.random.default_rng((*shape, seed)).uniform(low, high, shape).astype("float32")


@dataclass(frozen=True)
class Tiled:
    """A large input, which repeats `tile`. A GPU's backend fills it in on the card."""

    tile: Any
    shape: Shape

    @functools.cached_property
    def dense(self) -> Any:
        return np.resize(self.tile, self.shape)


def drawn(shape: Shape, change: Callable[[Any], Any] = lambda x: x, **options: Any) -> Any:
    """As `uniform`, with a `change` to each element, and `Tiled` if it is large."""
    if math.prod(shape) <= _MOST_DRAWN:
        return change(uniform(*shape, **options))
    return Tiled(change(uniform(_TILE, **options)), shape)


def dense(array: Any) -> Any:
    """Any input as NumPy's array."""
    return dense(array.dense) if isinstance(array, (Sparse, ForTorch, Tiled)) else array


def one_input(shape: Shape, **_variant: Any) -> Arrays:
    return [drawn(shape)]


def two_inputs(shape: Shape, **_variant: Any) -> Arrays:
    return [drawn(shape), drawn(shape, seed=1)]


def moved(inputs: Arrays, outputs: Arrays) -> tuple[float, str]:
    """The work of an operator that reads each input once and writes each output once."""
    return sum(array.nbytes for array in (*inputs, *outputs)), "B"


@dataclass(frozen=True)
class Sparse:
    """An input that MXNet is to store as `csr` or `row_sparse`."""

    dense: Any
    storage: str


@dataclass(frozen=True)
class ForTorch:
    """An input that PyTorch is to hold in another type or layout: (torch, tensor) -> tensor."""

    dense: Any
    convert: Callable[[Any, Any], Any]


def in_type(values: Any, dtype: str) -> ForTorch:
    """PyTorch gets that type, such as one that NumPy lacks. The others get `values` as it is."""
    return ForTorch(values, lambda torch, tensor: tensor.to(getattr(torch, dtype)))


@dataclass(frozen=True)
class Operator:
    """Each function takes the row's variant, such as `axis`, as keyword arguments."""

    name: str
    # (mx.nd, *inputs) -> output
    mxnet: Callable[..., Any] | None = None
    # (*inputs) -> the same output, as the reference
    numpy: Callable[..., Any] | None = None
    # The first input's shape in the quick size, and the one that the full size adds.
    quick: Shape = (512, 512)
    full: Shape | None = (4096, 4096)
    # shape -> NumPy arrays
    inputs: Callable[..., Arrays] = one_input
    variants: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    # The positions of the inputs that have a gradient. With none there is no backward case.
    gradients: Sequence[int] = (0,)
    # Replaces `mxnet` with MKLDNN off, for an operator that is broken there.
    fallback: Callable[..., Any] | None = None

    # In place of `mxnet`, where something has to be built first: (mx, *inputs) -> a call
    model: Callable[..., Any] | None = None
    # (cupy, *inputs) -> output, and the CuPy backends that can run it
    cupy: Callable[..., Any] | None = None
    cupy_backends: Sequence[str] = ("cub", "cub-block", "cupy")
    # (torch, *inputs) -> output
    torch: Callable[..., Any] | None = None
    # Implementations for a project's own backends, by the backend's name.
    others: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    # MXNet has a cuDNN kernel for it, and a native one: by `cudnn_off`, or else by `fallback`.
    has_cudnn: bool = False
    # Whether it has a GPU kernel, and whether MKLDNN's is MXNet's only one on the CPU.
    on_gpu: bool = True
    needs_mkldnn: bool = False
    # The backend without MKLDNN or cuDNN would run the same kernel, so only the size `full` has it.
    same_without_mkldnn: bool = False
    # Forward runs in training mode.
    training: bool = False

    # (inputs, outputs) -> what one forward call gets done, and its unit
    work: Callable[[Arrays, Arrays], tuple[float, str]] | None = None
    # Relative. None goes by the output's type; infinity is for results that may rightly differ.
    tolerance: float | None = None
    # MKLDNN's reorder is this operator's kernel, and not just a change of layout.
    reorder_is_kernel: bool = False
    # The full size also measures its peak memory, and times it on every core.
    in_depth: bool = False
    # The row exists only in the size `large`.
    is_large: bool = False
    # The registered operators that it times, which then need no derived row. PyTorch's start
    # with `aten::`, and CuPy's with `cupy.`.
    covers: Sequence[str] = ()
    # In place of `torch`, where something has to be built first: (torch, *inputs) -> a call
    torch_model: Callable[..., Any] | None = None
    # Whether PyTorch runs it on the CPU.
    on_cpu: bool = True
    # It was made from a framework's registry, with inputs that are large on a GPU.
    is_derived: bool = False

    # In place of `quick` and `full`.
    shapes: Sequence[Shape | int] = ()
    # The same as a variant named `dtype`.
    dtypes: Sequence[Any] = ()
    # In place of every other implementation, by the backend's name: (*inputs) -> output. `inputs`
    # then makes NumPy's, PyTorch's or CuPy's own tensors, and the first of these is the reference.
    implementations: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    # Where those run: "cpu" or "cuda".
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.device not in ("cpu", "cuda"):
            raise ValueError(f'The device of {self.name} is "cpu" or "cuda", not {self.device!r}.')
        if not isinstance(self.implementations, Mapping):
            raise TypeError(f'The implementations of {self.name} are a dict: {{"name": function}}.')
        for name in ("shapes", "dtypes"):
            values = getattr(self, name)
            if isinstance(values, str) or not isinstance(values, Iterable):
                raise TypeError(f"The {name} of {self.name} are a list, such as [{values!r}].")
            object.__setattr__(self, name, list(values))
        if self.dtypes:
            object.__setattr__(self, "variants", {**self.variants, "dtype": self.dtypes})
