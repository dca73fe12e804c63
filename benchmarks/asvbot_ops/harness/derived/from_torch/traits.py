"""What a schema does not say about an operator."""

from __future__ import annotations

import re

from .listing import Schema

# The others would run one kernel on both backends of a device.
WITH_ONEDNN_PATH = re.compile(r"conv\w*|a?d*b?mm|baddbmm|mv|bilinear|tensordot|prelu")
WITH_CUDNN_PATH = re.compile(r"conv\w*|instance_norm")
ONLY_ON_CPU = re.compile(r"histogram|histogramdd")
# Their tags do not say so, or they leave a part of their output unset.
NOT_REPEATABLE = re.compile(r"linalg_(eig|eigh|svd|ldl_factor_ex)|topk|mode|unique\w*")

_GAPS = {
    r"(new_)?empty\w*|resize\w*|scalar_tensor|lift|record_stream|sym_\w+|is_\w+|dense_dim": (
        "It allocates or describes a tensor, and runs no kernel."
    ),
    r"(?!index_|narrow_)\w+_copy|copy|unsafe_split\w*": "It is a view, or a copy of one.",
    r"(cudnn|miopen|mkldnn|slow)_\w+|to_mkldnn|conv_depthwise3d|convolution_overrideable": (
        "It is one library's form of an operator that is timed."
    ),
    r"\w+_forward|native_(batch_norm|layer_norm|group_norm|dropout)|\w+_with_indices"
    r"|\w+_cachemask|normal_functional|linalg__powsum|native_channel_shuffle|convolution|range": (
        "It is a step, or another form, of an operator that is timed."
    ),
    r"batch_norm_\w+": "It is a step of SyncBatchNorm, which needs several devices.",
    r"to_sparse_\w+": "It makes a sparse layout that no written row has.",
    r"coalesce|\w*sparse\w*|hspmm|sspaddmm|native_norm|to_padded_tensor": (
        "It needs a sparse or nested tensor, which only written rows have."
    ),
    r"q_\w+|qscheme|quantize\w+|dequantize|int_repr": (
        "It needs or makes a quantized tensor, which only written rows have."
    ),
    "trace": "It reads too little of its input to outlast its dispatch.",
    "from_file": "It reads a file.",
}


def why_not_timed(name: str, overloads: list[Schema]) -> str | None:
    """For an operator that has no rule."""
    if any("(a" in schema.returns for schema in overloads) and name != "coalesce":
        return "It is a view, or a copy of one."
    if not any("Tensor" in schema.returns for schema in overloads):
        return "It gives a fact about a tensor, and not a tensor."
    if reason := next((why for names, why in _GAPS.items() if re.fullmatch(names, name)), None):
        return reason
    if not any(schema.keys for schema in overloads):
        return "It has no kernel of its own: it is an alias, or is made of other operators."
    return None
