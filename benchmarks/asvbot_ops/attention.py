"""Scaled dot-product attention, over (batch, heads, tokens, width)."""

from __future__ import annotations

from typing import Any

import numpy as np

from .harness.cases import benchmarks
from .harness.operator import BFLOAT16_TOLERANCE, Arrays, Operator, Shape, in_type, uniform


def _query_key_value(shape: Shape, dtype: str) -> Arrays:
    return [in_type(uniform(*shape, seed=seed), dtype) for seed in range(3)]


def _causal(query: Any, key: Any, value: Any, **_variant: Any) -> Any:
    scores = query @ key.swapaxes(-1, -2) / np.float32(query.shape[-1] ** 0.5)
    weights = np.tril(np.exp(scores - scores.max(-1, keepdims=True)))
    return weights / weights.sum(-1, keepdims=True) @ value


def _on_torch(torch: Any, *inputs: Any, **_variant: Any) -> Any:
    return torch.nn.functional.scaled_dot_product_attention(*inputs, is_causal=True)


globals().update(
    benchmarks(
        Operator(
            "CausalAttention",
            quick=(1, 4, 64, 64),
            full=(4, 16, 1024, 64),
            variants={"dtype": ("float32", "bfloat16")},
            inputs=_query_key_value,
            numpy=_causal,
            torch=_on_torch,
            gradients=(0, 1, 2),
            tolerance=BFLOAT16_TOLERANCE,
            work=lambda inputs, _: (inputs[0].shape[0] * inputs[0].shape[2], "tokens"),
            covers=["aten::scaled_dot_product_attention"],
        )
    )
)
