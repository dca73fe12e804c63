"""Whether two runs of a case computed the same numbers."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from asvbot.measure.inspection.account import Account, Output

# Sums taken in another order differ by about this much, at the sizes that benchmarks use.
_TOLERANCES = {"float16": 2e-2, "float32": 1e-3, "complex64": 1e-3}
_DOUBLE_TOLERANCE = 1e-7


def difference(actual: Account, expected: Account, same_types: bool) -> str | None:
    """In a few words, or None where they agree or one of them has no outputs."""
    if not (actual.outputs and expected.outputs):
        return None
    if len(actual.outputs) != len(expected.outputs):
        return f"{len(actual.outputs)} outputs in place of {len(expected.outputs)}"
    for position, (ours, theirs) in enumerate(zip(actual.outputs, expected.outputs, strict=True)):
        if _squeezed(ours) != _squeezed(theirs):
            return f"shape {ours.shape} in place of {theirs.shape}"
        if same_types and ours.dtype != theirs.dtype:
            return f"{ours.dtype} in place of {theirs.dtype}"
        try:
            values = [_load(side.folder, position) for side in (actual, expected)]
            if found := _values_differ(values[0], values[1], actual.tolerance):
                return found
        except (OSError, ValueError, TypeError, EOFError):
            return "an output that cannot be read"
    return None


def largest_error(actual: Account, expected: Account) -> float | None:
    """The largest absolute difference. None where no number would say how far apart they are."""
    errors = []
    with suppress(OSError, ValueError, TypeError, EOFError):
        for position, shapes in enumerate(zip(actual.outputs, expected.outputs, strict=True)):
            ours, theirs = (_load(side.folder, position) for side in (actual, expected))
            with np.errstate(invalid="ignore", over="ignore"):
                gaps = np.abs(ours.astype(np.result_type(ours, theirs, np.float64)) - theirs)
            finite = np.isfinite(ours)
            if (
                _squeezed(shapes[0]) != _squeezed(shapes[1])
                or (finite != np.isfinite(theirs)).any()
            ):
                return None
            errors += [float(gaps[finite].max())] if finite.any() else []
        return max(errors, default=None)
    return None


def _squeezed(output: Output) -> list[int]:
    """One framework's scalar is another's vector of one."""
    return [length for length in output.shape if length != 1]


def _load(folder: Path, position: int) -> Any:
    """The measured code wrote it, and could have left a link or a pipe in its place."""
    path = folder / f"{position}.npy"
    if folder.is_symlink() or path.is_symlink() or not path.is_file():
        raise OSError(f"{path} is not a plain file.")
    return np.load(path, mmap_mode="r")


def _values_differ(actual: Any, expected: Any, tolerance: float | None) -> str | None:
    if tolerance is None:
        tolerance = max(map(_tolerance, (actual.dtype, expected.dtype)))
    if tolerance:
        wide = np.result_type(actual, expected, np.float64)
        actual, expected = actual.astype(wide), expected.astype(wide)
        sizes = np.abs(expected[np.isfinite(expected)])
        # A value near 0 is what is left of larger terms, and has their rounding error.
        floor = tolerance * sizes.mean() if sizes.size else 0.0
        agree = np.isclose(actual, expected, rtol=tolerance, atol=floor, equal_nan=True)
    else:
        agree = (actual == expected) | ((actual != actual) & (expected != expected))
    if agree.all():
        return None
    first = int(agree.argmin())
    wrong = int(agree.size - agree.sum())
    both = (format(each[first].item(), ".6g" * bool(tolerance)) for each in (actual, expected))
    example = " in place of ".join(both)
    return f"{wrong} of {agree.size} values, such as {example}"


def _tolerance(dtype: Any) -> float:
    return _TOLERANCES.get(dtype.name, _DOUBLE_TOLERANCE) if dtype.kind in "fc" else 0.0
