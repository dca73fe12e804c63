"""Inputs for the array, linear algebra and random operators whose signature is not enough."""

from __future__ import annotations

import numpy as np

from ..inputs import (
    IMAGES,
    MATRIX,
    SIDE,
    VECTOR,
    Rule,
    changed,
    exactly,
    real,
    sparse,
    well_conditioned,
    whole,
)

_HALF = SIDE // 2
_WINDOW = {"begin": (0, 0), "end": (_HALF, _HALF)}
_INTEGERS = whole(SIDE, SIDE, start=1, below=100, dtype="int32")
_MASK = whole(SIDE, SIDE, below=2, dtype="bool")
_ROW, _ROWS = real(SIDE), whole(SIDE, below=SIDE)
# No place comes twice, or the result would depend on the order of the writes.
_PLACES = exactly(np.divmod(np.arange(4096) * 7, SIDE))
_CUBE, _SOLVABLE, _BATCH = real(32, 32, 32), well_conditioned(), well_conditioned(4)
_TRIANGLES = changed(_BATCH, np.tril)
_RATES, _COUNTS = real(64, low=1, high=3), whole(64, start=1, below=5)

# By a pattern that matches one of the operator's names.
RULES = {
    "(_npi_)?arccosh": Rule(real(SIDE, SIDE, low=1.1, high=3)),
    "_npi_(bitwise_(and|or|xor)|lcm)": Rule(_INTEGERS, _INTEGERS),
    "_npi_(bitwise_(and|or|xor)|lcm)_scalar": Rule(_INTEGERS, scalar=6, is_int=True),
    "_npi_bitwise_not": Rule(_INTEGERS),
    "_npi_true_divide_scalar|_npi_r?ldexp_scalar": Rule(MATRIX, scalar=2.0),
    "clip": Rule(MATRIX, a_min=0.3, a_max=0.7),
    "_npi_nan_to_num": Rule(MATRIX, copy=True),
    "amp_multicast": Rule(MATRIX, MATRIX, num_outputs=2),
    "_contrib_quadratic": Rule(MATRIX, a=1, b=2, c=3),
    "where": Rule(whole(SIDE, SIDE, below=2), MATRIX, MATRIX, gradients=(1, 2)),
    "_npi_where": Rule(_MASK, MATRIX, MATRIX, gradients=(1, 2)),
    "_npi_where_[lr]scalar": Rule(_MASK, MATRIX, gradients=(1,)),
    "_npi_where_scalar2": Rule(_MASK, x=1.0, y=2.0, gradients=()),
    "_npx_constraint_check": Rule(changed(MATRIX, lambda x: x > 0)),
    "_npi_polyval": Rule(real(8), MATRIX),
    # Creation
    "_(npi_)?arange": Rule(start=0, stop=SIDE * SIDE, dtype="float32"),
    "_linspace|_npi_logspace": Rule(start=0, stop=1, num=SIDE * SIDE),
    "_npi_(blackman|hamming|hanning)": Rule(M=SIDE * SIDE),
    "_npi_indices": Rule(dimensions=(SIDE, SIDE)),
    # Shapes
    "Reshape": Rule(MATRIX, shape=(_HALF, -1)),
    "_np_reshape|_npx_reshape": Rule(MATRIX, newshape=(_HALF, SIDE * 2)),
    "squeeze|_np_squeeze": Rule(real(SIDE, 1, SIDE)),
    "Flatten": Rule(IMAGES),
    "broadcast_to|_npi_broadcast_to": Rule(real(SIDE, 1), shape=(SIDE, SIDE)),
    "broadcast_axis": Rule(real(SIDE, 1), axis=1, size=SIDE),
    "broadcast_like": Rule(real(SIDE, 1), MATRIX),
    "_np_moveaxis": Rule(_CUBE, source=(0,), destination=(2,)),
    "_np_transpose": Rule(MATRIX, axes=(1, 0)),
    "SwapAxis": Rule(MATRIX, dim1=0, dim2=1),
    "_np_roll": Rule(MATRIX, shift=(3,), axis=(1,)),
    "_npi_rot90": Rule(MATRIX, k=1, axes=(0, 1)),
    "repeat": Rule(MATRIX, repeats=2, axis=1),
    "depth_to_space|space_to_depth": Rule(IMAGES, block_size=2),
    "Pad": Rule(IMAGES, mode="edge", pad_width=(0, 0, 0, 0, 2, 2, 2, 2)),
    "_npi_pad": Rule(MATRIX, pad_width=((2, 2), (2, 2)), mode="constant"),
    "SliceChannel": Rule(MATRIX, num_outputs=4),
    "_split_v2|_npi_hsplit": Rule(MATRIX, indices=(0, _HALF), axis=1),
    "_npi_dsplit": Rule(_CUBE, indices=(0, 16), axis=2),
    "_rnn_param_concat": Rule(VECTOR, VECTOR, dim=0),
    "_np_diagflat|_linalg_makediag": Rule(_ROW),
    "_linalg_maketrian": Rule(real(SIDE * (SIDE + 1) // 2)),
    "_npi_ediff1d": Rule(VECTOR, to_begin_arr_given=False, to_end_arr_given=False),
    # Indexing
    "slice|_slice_assign_scalar": Rule(MATRIX, gradients=None, **_WINDOW),
    "_slice_assign": Rule(MATRIX, real(_HALF, _HALF), gradients=None, **_WINDOW),
    "slice_axis": Rule(MATRIX, axis=1, begin=0, end=_HALF),
    "slice_like": Rule(MATRIX, real(_HALF, _HALF)),
    "take|pick": Rule(MATRIX, _ROWS),
    "batch_take": Rule(MATRIX, whole(SIDE, below=SIDE, dtype="int32")),
    "_copyto": Rule(MATRIX, out="like"),
    "fill_element_0index": Rule(MATRIX, _ROW, _ROWS),
    "one_hot": Rule(_ROWS, depth=SIDE),
    "_onehot_encode": Rule(_ROWS, MATRIX),
    "gather_nd": Rule(MATRIX, _PLACES),
    "scatter_nd": Rule(real(4096), _PLACES),
    "_scatter_set_nd": Rule(MATRIX, real(4096), _PLACES, out="same"),
    "_ravel_multi_index": Rule(_PLACES, shape=(SIDE, SIDE)),
    "_unravel_index": Rule(whole(4096, below=SIDE * SIDE), shape=(SIDE, SIDE)),
    "_contrib_boolean_mask": Rule(MATRIX, whole(SIDE, below=2)),
    "_contrib_index_copy": Rule(MATRIX, exactly(range(0, SIDE, 2)), real(_HALF, SIDE)),
    "_npi_boolean_mask_assign_scalar": Rule(MATRIX, _MASK, value=0.5, start_axis=0, out="same"),
    "_npi_boolean_mask_assign_tensor": Rule(MATRIX, _MASK, real(1), start_axis=0, out="same"),
    "_npi_delete": Rule(MATRIX, int_ind=3, axis=0),
    "_npi_insert_scalar": Rule(MATRIX, _ROW, int_ind=3, axis=0),
    "_npi_insert_slice": Rule(MATRIX, real(2, SIDE), start=0, stop=4, step=2, axis=0),
    "_npi_insert_tensor": Rule(MATRIX, real(2, SIDE), exactly([1, 5], "int64"), axis=0),
    # Reductions
    "(nan)?prod|_np_prod": Rule(real(SIDE, SIDE, low=0.9, high=1.1), axis=1),
    "mean|max|min|nansum|arg(max|min)|_np_(sum|max|min)|_npi_(mean|std|var|arg(max|min))": Rule(
        MATRIX, axis=1
    ),
    "_npi_average": Rule(MATRIX, MATRIX, axis=1, weighted=True, returned=False),
    "_npi_norm": Rule(MATRIX, ord=2, axis=(1,), flag=1),
    "_npi_percentile": Rule(MATRIX, q_scalar=30, axis=(1,), interpolation="linear"),
    "moments": Rule(MATRIX, axes=(1,)),
    "topk": Rule(MATRIX, k=5, ret_typ="value"),
    "_histogram": Rule(VECTOR, bin_cnt=64, range=(0, 1)),
    "_npi_bincount": Rule(whole(SIDE * SIDE, below=100, dtype="int32"), has_weights=False),
    "_npi_unique": Rule(whole(SIDE * SIDE // 4, below=100)),
    "multi_all_finite|multi_sum_sq|reset_arrays": Rule(MATRIX, MATRIX, num_arrays=2),
    # Linear algebra
    "batch_dot|_linalg_gemm2|_npi_matmul": Rule(_BATCH, _BATCH, gradients=(0, 1)),
    "_linalg_gemm": Rule(_BATCH, _BATCH, _BATCH),
    "_linalg_(trmm|trsm)": Rule(_TRIANGLES, _BATCH),
    "_linalg_potri": Rule(_TRIANGLES),
    "_linalg_(det|slogdet|inverse|potrf|sumlogdiag|syrk|gelqf|syevd)|_npi_cholesky": Rule(_BATCH),
    "_npi_(eig.*|svd|pinv_scalar_rcond)": Rule(_SOLVABLE),
    "_npi_pinv": Rule(_SOLVABLE, exactly(1e-6)),
    "_npi_solve": Rule(_BATCH, _BATCH),
    "_npi_tensorinv": Rule(changed(_SOLVABLE, lambda x: x.reshape(48, 6, 8)), ind=1),
    "_npi_tensorsolve": Rule(changed(_SOLVABLE, lambda x: x.reshape(48, 6, 8)), real(48)),
    "_npi_tensordot": Rule(_CUBE, _CUBE, a_axes_summed=(0, 1), b_axes_summed=(1, 0)),
    "_npi_tensordot_int_axes": Rule(_CUBE, _CUBE, axes=2),
    "_npi_einsum": Rule(real(32, 32), real(32, 32), subscripts="ij,jk->ik"),
    "khatri_rao": Rule(real(32, 32), real(32, 32)),
    # Sparse
    "_sparse_retain": Rule(sparse(MATRIX, "row_sparse"), exactly(range(0, SIDE, 2), "int64")),
    "_square_sum": Rule(sparse(MATRIX, "row_sparse"), axis=1, keepdims=True),
    "_contrib_getnnz": Rule(sparse(MATRIX, "csr"), axis=1),
    "_contrib_edge_id": Rule(sparse(MATRIX, "csr"), _ROWS, _ROWS),
    # Random
    "_random_randint": Rule(low=0, high=100),
    "_sample_(exponential|poisson)": Rule(_RATES, shape=(64,)),
    "_sample_(gamma|normal|generalized_negative_binomial)": Rule(_RATES, _RATES, shape=(64,)),
    "_sample_uniform": Rule(real(64), _RATES, shape=(64,)),
    "_sample_negative_binomial": Rule(_COUNTS, real(64), shape=(64,)),
    "_sample_multinomial": Rule(changed(MATRIX, lambda x: x / x.sum(1, keepdims=True)), shape=8),
    "_sample_unique_zipfian": Rule(range_max=100_000, shape=(1, 2048)),
    "_random_(generalized_)?negative_binomial|_random_(gamma|poisson)": Rule(shape=(64, 64)),
    "_random_((generalized_)?negative_binomial|gamma|poisson)_like": Rule(real(64, 64)),
    "_random_pdf_(exponential|poisson)": Rule(whole(64, 64, below=5), _RATES, gradients=(1,)),
    "_random_pdf_(gamma|normal|generalized_negative_binomial)": Rule(
        whole(64, 64, start=1, below=5), _RATES, _RATES, gradients=(1, 2)
    ),
    "_random_pdf_negative_binomial": Rule(
        whole(64, 64, below=5), _COUNTS, real(64), gradients=(1, 2)
    ),
    "_random_pdf_uniform": Rule(real(64, 64, low=0.9, high=1), real(64), _RATES, gradients=(1, 2)),
    "_random_pdf_dirichlet": Rule(real(64, 8, 8), real(64, 8), gradients=(1,)),
    "_npi_bernoulli": Rule(prob=0.5, logit=None, is_logit=False),
    "_npi_choice": Rule(a=1000, size=(4096,), replace=True, weighted=False),
    "_npi_multinomial": Rule(n=8, pvals=(0.25,) * 4, size=(512,)),
    "_npi_(exponential|rayleigh)": Rule(scale=1.0),
    "_npi_gamma": Rule(shape=2.0, scale=1.0, size=(64, 64)),
    "_npi_(gumbel|logistic|normal|normal_n)": Rule(loc=0.0, scale=1.0),
    "_npi_uniform(_n)?": Rule(low=0.0, high=1.0),
    "_npi_(pareto|powerd|weibull)": Rule(a=2.0),
}
