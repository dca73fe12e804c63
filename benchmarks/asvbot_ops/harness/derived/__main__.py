"""Prints how much of each installed framework the catalogue times, and why not the rest."""

from __future__ import annotations

import textwrap
from collections import defaultdict

from . import from_cupy
from .coverage import Coverage
from .from_mxnet import rows as from_mxnet
from .from_torch import rows as from_torch


def describe(framework: str, coverage: Coverage, has_gradients: bool = True) -> str:
    timed = {**coverage.written, **coverage.derived}
    if not timed:
        return f"{framework} is not installed.\n"
    backward = sum(bool(row.gradients) for row in timed.values())
    lines = [
        f"{framework}: {len(timed)} of {len(timed) + len(coverage.gaps)} operators are timed"
        f"{f', {backward} of them backward too' if has_gradients else ''}. "
        f"{len(coverage.written)} have written rows. Not timed:"
    ]
    by_reason = defaultdict(list)
    for name, reason in sorted(coverage.gaps.items()):
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        listed = textwrap.indent(textwrap.fill(" ".join(names), 94), " " * 6)
        lines += [f"  {reason} ({len(names)})", listed]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(describe("MXNet", from_mxnet.coverage()))
    print(describe("PyTorch", from_torch.coverage()))
    print(describe("CuPy", from_cupy.coverage(), has_gradients=False))
