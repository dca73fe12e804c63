"""What a signature does not say about an operator. Each pattern matches a whole name."""

from __future__ import annotations

import re


def _any_of(names: str) -> re.Pattern[str]:
    return re.compile("|".join(names.split()))


_RANDOM = """
    _random_(?!pdf).* _sample_.* _shuffle _image_random_.*
    _npi_(bernoulli|choice|exponential|gamma|gumbel|logistic|multinomial|normal|normal_n)
    _npi_(pareto|powerd|rayleigh|uniform|uniform_n|weibull)
"""
# Also those whose backward only fills in zeros, and those where it raises on the CPU.
WITHOUT_GRADIENT = _any_of(
    _RANDOM
    + """
    .*(equal|greater|lesser|less|logical_\\w+|bitwise_\\w+|lcm)(_scalar)? logical_not
    .*_is(finite|inf|nan|neginf|posinf) .*arg(max|min|sort).* .*all_finite .*allclose
    .*(ceil|floor|fix|rint|trunc|around) round .*(ones|zeros|arange|full)_like _np_(all|any)
    (shape|size)_array .*one_hot BlockGrad _contrib_quantize.*
    .*ravel_\\w*index _image_(?!crop|norm).* (_npi_)?sign _np_atleast_.d _npi_(std|var)
    _npi_r?copysign_scalar _linalg_slogdet _contrib_ModulatedDeformableConvolution
    _contrib_(box_\\w+code|bipartite_matching|index_array|getnnz|edge_id|calibrate_entropy|dgl_.*)
    _contrib_(MultiBox.*|.*Proposal|box_iou|RROIAlign) _histogram _copyto _cv.* multi_sum_sq
    _npi_(bincount|unique|share_memory|diag_indices_from|percentile|delete|insert_.*|pinv.*|eig.*)
    _npx_(nonzero|constraint_check) _slice_assign.* _scatter_set_nd _npi_boolean_mask_assign.*
    reset_arrays _onehot_encode fill_element_0index batch_take khatri_rao _grad_add topk
    """
)
# Random, or with a sign or an order that may rightly change.
NOT_REPEATABLE = _any_of(_RANDOM + "_npi_(svd|eig|eigh|eigvals) _linalg_(syevd|gelqf)")
ELEMENTWISE = _any_of(
    """
    .*_scalar broadcast_\\w+ elemwise_\\w+ (_npi_)?(arc)?(sin|cos|tan)h? (_npi_)?(log\\w*|exp|expm1)
    (_npi_)?(abs|r?sqrt|r?cbrt|square|negative|reciprocal|ceil|rint|trunc|sign) relu sigmoid
    _npi_(add|subtract|multiply|true_divide|power|mod)
    """
)
RUN_AS_REORDER = _any_of("Reshape Flatten expand_dims slice _copy _contrib_quantize_asym")
WITH_MKLDNN_PATH = _any_of(
    """
    Concat Flatten LRN Reshape SoftmaxOutput add_n amp_(multi)?cast elemwise_add expand_dims slice
    _copy _contrib_quantized_.*
    """
)
MKLDNN_ONLY = _any_of(
    """
    _contrib_(BatchNormWithReLU|quantize_asym)
    _contrib_quantized_(act|batch_norm|concat|elemwise_add|fully_connected)
    """
)
CPU_ONLY = _any_of(
    """
    _cv.* _contrib_(dgl_.*|edge_id|getnnz|calibrate_entropy|RROIAlign|quantize.*|BatchNormWithReLU)
    _image_(?!crop|norm|resize|to_tensor).* _sample_unique_zipfian _square_sum khatri_rao
    """
)

_CONTROL_FLOW = "It runs a graph that the caller gives, and has no work of its own."
_CALLBACK = "It calls the user's own Python code."
_GPU_ONLY = "It has no CPU kernel."
_FUSED = "Only a graph pass makes it. The hybridized residual network runs such passes."
_AUXILIARY = "It keeps auxiliary state, which only a symbolic graph can give it."
NOT_TIMED = {
    **dict.fromkeys(("_CachedOp", "_CachedOpThreadSafe", "_cond"), _CONTROL_FLOW),
    **dict.fromkeys(("_foreach", "_while_loop"), _CONTROL_FLOW),
    **dict.fromkeys(("Custom", "_CustomFunction", "_Native", "_NDArray"), _CALLBACK),
    **dict.fromkeys(("_contrib_fft", "_contrib_ifft", "_contrib_count_sketch"), _GPU_ONLY),
    "_contrib_DeformablePSROIPooling": _GPU_ONLY,
    **dict.fromkeys(("_sg_mkldnn_conv", "_sg_mkldnn_fully_connected"), _FUSED),
    **dict.fromkeys(("_sg_mkldnn_selfatt_qk", "_sg_mkldnn_selfatt_valatt"), _FUSED),
    **dict.fromkeys(("BatchNorm_v1", "IdentityAttachKLSparseReg"), _AUXILIARY),
    "_zeros_without_dtype": "It takes its type from a graph; _zeros runs the same kernel.",
    "_contrib_quantized_elemwise_mul": "Its shapes can be inferred only inside a graph.",
    "_CrossDeviceCopy": "A marker in a graph that spans devices, with no kernel.",
    "_NoGradient": "A marker in a backward graph, with no kernel.",
    "_imdecode": "Replaced by _cvimdecode, and raises in every release that still lists it.",
    "_cvimread": "It reads a file, so its time is the disk's.",
    "_set_value": "It only writes into an array given as `out`; _full does the same work.",
    "_contrib_quantized_rnn": "It needs weights that the int8 graph pass has packed.",
}
