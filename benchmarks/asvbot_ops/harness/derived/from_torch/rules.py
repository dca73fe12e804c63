"""Inputs for the PyTorch operators that a matrix for each tensor does not suit.

A key has operators' names, and `*` stands for any letters. A rule with no inputs keeps that matrix.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..inputs import Input, Rule, changed, real, well_conditioned, whole


def matrix(scale: int) -> Input:
    return real(256 * scale, 512)


def rules(scale: int) -> dict[str, Rule]:
    """`scale` multiplies the size of the inputs."""
    families = (_elementwise, _reductions, _indexing, _algebra, _layers, _losses, _creation)
    return {names: rule for family in families for names, rule in family(scale).items()}


def _long(*shape: int, below: int, start: int = 0) -> Input:
    return whole(*shape, below=below, start=start, dtype="int64")


def _mask(*shape: int) -> Input:
    return changed(real(*shape), lambda x: x > 0.5)


def _elementwise(scale: int) -> dict[str, Rule]:
    # For those that take tens of nanoseconds an element.
    few, rows = real(32 * scale, 512), 256 * scale
    signed, integers = real(rows, 512, low=-3, high=3), _long(64 * scale, 512, below=30, start=1)
    unusual = changed(
        signed, lambda x: np.where(abs(x) < 2, x, np.where(abs(x) < 2.5, x * np.inf, np.nan))
    )
    degree = whole(32 * scale, 512, below=8, start=2)
    return {
        "acosh": Rule(real(32 * scale, 512, low=1.1, high=3)),
        "asinh atanh cosh sinh sinc digamma lgamma erfinv i0 logit": Rule(few),
        "special_airy_ai special_*bessel_* special_i?* special_erfcx special_entr": Rule(few),
        "special_ndtri special_log_ndtr": Rule(few),
        "special_*_polynomial_*": Rule(few, degree),
        "igamma igammac xlogy special_xlog1py pow fmod remainder floor_divide": Rule(few, few),
        "logaddexp logaddexp2 polar ldexp": Rule(few, few),
        "special_zeta": Rule(real(4 * scale, 512, low=1.5, high=3), real(4 * scale, 512)),
        "polygamma": Rule(real(4 * scale, 512), n=1),
        "mvlgamma": Rule(real(32 * scale, 512, low=1, high=3), p=2),
        "frexp poisson bernoulli": Rule(few),
        "normal": Rule(few, few, gradients=()),
        "binomial": Rule(degree, few),
        "multinomial": Rule(few, num_samples=8),
        "bitwise_not": Rule(_long(rows, 512, below=30)),
        "bitwise_* gcd lcm": Rule(integers, integers),
        "clamp": Rule(min=0.3, max=0.7),
        "clamp_min": Rule(min=0.5),
        "clamp_max": Rule(max=0.5),
        "threshold": Rule(threshold=0.5),
        "where": Rule(_mask(rows, 512), signed, signed),
        "celu selu relu6 hard* softshrink silu mish glu log_sigmoid": Rule(signed),
        "prelu": Rule(signed, real(512), gradients=(0, 1)),
        "square special_ndtr": Rule(),
        "abs ceil trunc round frac sign sgn signbit angle": Rule(signed),
        "copysign heaviside": Rule(signed, signed),
        "eq ne": Rule(integers, integers, gradients=()),
        "isnan isinf isposinf isneginf nan_to_num": Rule(unusual),
        "isfinite": Rule(unusual, gradients=()),
        "isclose": Rule(gradients=()),
        "rrelu": Rule(real(32 * scale, 512, low=-1), training=True),
        "alpha_dropout": Rule(few),
        "fake_quantize_per_channel_affine": Rule(
            few,
            real(512, low=0.01, high=0.02),
            whole(512, below=8, dtype="int32"),
            axis=1,
            quant_min=0,
            quant_max=255,
        ),
        "fake_quantize_per_tensor_affine": Rule(
            few, scale=0.01, zero_point=0, quant_min=0, quant_max=255
        ),
    }


def _reductions(scale: int) -> dict[str, Rule]:
    few, rows = real(16 * scale, 512), 256 * scale
    near_one = real(128 * scale, 512, low=0.99, high=1.01)
    counts = _long(16384 * scale, below=256)
    return {
        "amax amin mean nansum nanmean logsumexp std var std_mean var_mean": Rule(dim=[1]),
        "argmax argmin aminmax max min all any cummax cummin": Rule(dim=1),
        "prod cumprod": Rule(near_one, dim=1),
        "median nanmedian mode logcumsumexp": Rule(few, dim=1),
        "kthvalue topk": Rule(few, k=16),
        "argsort": Rule(few, gradients=()),
        "sort": Rule(few),
        "quantile nanquantile": Rule(few, q=0.3, dim=1),
        "renorm": Rule(p=2, dim=0, maxnorm=1),
        "diff trapezoid cumulative_trapezoid cosine_similarity pairwise_distance": Rule(),
        "linalg_matrix_norm linalg_vecdot": Rule(),
        "cov corrcoef": Rule(real(64, 512 * scale)),
        "cdist": Rule(real(64 * scale, 128), real(128, 128)),
        "pdist": Rule(real(64 * math.isqrt(scale), 128)),
        "histc histogram": Rule(few),
        "bincount unique_consecutive": Rule(counts),
        "unique_dim unique_dim_consecutive": Rule(_long(256 * scale, 4, below=4), dim=0),
        "isin": Rule(counts, _long(16, below=256)),
        "bucketize": Rule(few, changed(real(256), np.sort)),
        "searchsorted": Rule(changed(real(256), np.sort), few),
        "hash_tensor": Rule(_long(rows, 512, below=1000)),
        "segment_reduce": Rule(
            real(64 * scale, 512),
            Input((8 * scale,), lambda _: np.full(8 * scale, 8)),
            reduce="sum",
        ),
    }


def _indexing(scale: int) -> dict[str, Rule]:
    rows, table = 128 * scale, real(128 * scale, 512)
    # Each once, or the result would depend on the order of the writes.
    order = changed(real(rows), np.argsort)
    orders, mask = changed(table, np.argsort), _mask(rows, 512)
    flat = changed(real(rows * 512), np.argsort)
    return {
        "gather take_along_dim": Rule(table, orders, dim=1),
        "scatter scatter_add": Rule(table, orders, table, dim=1),
        "scatter_reduce": Rule(table, orders, table, dim=1, reduce="amax"),
        "index_select": Rule(table, order, dim=0),
        "index_fill": Rule(table, changed(real(rows // 2), np.argsort), dim=0),
        "index_add index_copy": Rule(table, order, table, dim=0),
        "index_reduce": Rule(table, order, table, dim=0, reduce="amax"),
        "index": Rule(table, order),
        "index_put": Rule(table, order, table, gradients=(0, 2)),
        "take": Rule(table, flat),
        "put": Rule(table, flat, table),
        "masked_fill masked_select": Rule(table, mask),
        "masked_scatter": Rule(table, mask, table),
        "nonzero": Rule(mask),
        "nonzero_static": Rule(mask, size=rows * 128),
        "one_hot": Rule(_long(rows, below=512), num_classes=512, gradients=()),
        "embedding_bag": Rule(
            real(2000, 128),
            _long(rows * 16, below=2000),
            Input((rows,), lambda _: np.arange(rows) * 16),
        ),
        "cat stack": Rule(table, table, gradients=(0, 1)),
        "block_diag": Rule(table, real(64, 64), gradients=(0, 1)),
        "repeat": Rule(real(rows, 128), repeats=[2, 4]),
        "repeat_interleave": Rule(table, repeats=2, dim=0, gradients=(0,)),
        "flip": Rule(dims=[1]),
        "roll": Rule(shifts=[7], dims=[1]),
        "narrow_copy": Rule(dim=1, start=8, length=500),
        "slice_scatter": Rule(table, real(rows, 256), dim=1, step=2),
        "select_scatter": Rule(matrix(scale), real(512), dim=0, index=3),
        "diagonal_scatter": Rule(real(512 * scale, 512), real(512)),
        "as_strided_scatter": Rule(table, table, size=[rows, 512], stride=[512, 1]),
        "diag_embed": Rule(real(32 * scale, 64)),
        "fill": Rule(value=0.5),
        "constant_pad_nd": Rule(pad=[2, 2, 2, 2]),
    }


def _algebra(scale: int) -> dict[str, Rule]:
    side, batch = 192 * math.isqrt(scale), 4 * scale
    square, vector, long = real(side, side), real(side * 3), real(131072 * scale)
    wide, stack = real(side * 3, side * 3), real(batch, 96, 96)
    sound, sides = well_conditioned(batch), real(batch, 48, 16)
    lower, factors = changed(sound, np.linalg.cholesky), real(batch, 48)
    # No row is swapped.
    pivots = Input((batch, 48), lambda _: np.tile(np.arange(1, 49, dtype="int32"), (batch, 1)))
    signal, images = real(128 * scale, 512), real(batch, 128, 128)
    return {
        "mm tensordot": Rule(square, square, gradients=(0, 1)),
        "addmm": Rule(square, square, square),
        "bmm": Rule(stack, stack),
        "baddbmm": Rule(stack, stack, stack),
        "addbmm": Rule(real(96, 96), stack, stack),
        "mv": Rule(wide, vector),
        "addmv": Rule(vector, wide, vector),
        "addr": Rule(wide, vector, vector),
        "outer": Rule(vector, vector, gradients=(0, 1)),
        "dot vdot": Rule(long, long),
        "kron": Rule(real(16 * scale, 16), real(16, 32), gradients=(0, 1)),
        "linalg_cross": Rule(real(16384 * scale, 3), real(16384 * scale, 3)),
        "bilinear": Rule(real(32 * scale, 64), real(32 * scale, 64), real(16, 64, 64)),
        "cholesky linalg_cholesky_ex linalg_inv_ex linalg_lu linalg_lu_factor_ex": Rule(sound),
        "linalg_ldl_factor_ex geqrf linalg_qr linalg_matrix_exp linalg_det": Rule(sound),
        "logdet linalg_eigvalsh linalg_svdvals": Rule(sound),
        "linalg_eig linalg_eigh linalg_svd linalg_pinv": Rule(well_conditioned(scale)),
        "linalg_matrix_power": Rule(sound, n=5),
        "cholesky_inverse": Rule(lower),
        "cholesky_solve": Rule(sides, lower),
        "triangular_solve": Rule(sides, sound),
        "linalg_solve linalg_solve_triangular": Rule(sound, sides, gradients=(0, 1)),
        "linalg_lstsq": Rule(well_conditioned(scale), real(scale, 48, 16), driver="gels"),
        "linalg_lu_solve linalg_ldl_solve": Rule(sound, pivots, sides),
        "lu_unpack": Rule(sound, pivots, gradients=()),
        "linalg_householder_product": Rule(real(batch, 48, 16), real(batch, 16)),
        "ormqr": Rule(sound, factors, sides, gradients=(2,)),
        "fft_fft fft_ifft fft_rfft fft_irfft fft_hfft fft_ihfft fft_fftshift": Rule(signal),
        "fft_fft2 fft_ifft2 fft_rfft2 fft_irfft2": Rule(images),
        "stft": Rule(real(batch, 4096), real(256), n_fft=256, return_complex=True),
    }


def _layers(scale: int) -> dict[str, Rule]:
    batch = 2 * scale
    lines, images = real(batch, 16, 1024), real(batch, 16, 32, 32)
    volumes, channels = real(batch, 8, 8, 16, 16), real(16)
    found = {}
    for rank, data in enumerate((lines, images, volumes), start=1):
        _, depth, *sides = data.shape
        filters = real(depth, depth, *[3] * rank)
        by_rank = {
            "conv{}d conv_transpose{}d": Rule(data, filters, gradients=(0, 1)),
            "avg_pool{}d max_pool{}d": Rule(data, kernel_size=[2] * rank),
            "adaptive_avg_pool{}d adaptive_max_pool{}d": Rule(data, output_size=[5] * rank),
            "reflection_pad{}d replication_pad{}d": Rule(data, padding=[2] * 2 * rank),
            "upsample_*{}d": Rule(data, output_size=[side * 3 // 2 for side in sides]),
        }
        found.update({names.replace("{}", str(rank)): rule for names, rule in by_rank.items()})

    def spread(data: Input) -> Input:
        """For each value, a place of its own in an output that has twice each side."""
        sides = data.shape[2:]
        places = (np.arange(math.prod(sides)) * 2 ** len(sides)).reshape(sides)
        return Input(data.shape, lambda _: np.broadcast_to(places, data.shape).copy())

    window: Any = {"kernel_size": [3, 3], "dilation": [1, 1], "padding": [1, 1], "stride": [1, 1]}
    step, state = real(16 * scale, 128), real(128, 128, low=-0.1, high=0.1)
    return {
        **found,
        "conv_tbc": Rule(real(64, 4 * scale, 32), real(3, 32, 32), real(32)),
        "fractional_max_pool2d": Rule(
            images, real(batch, 16, 2), kernel_size=[2, 2], output_size=[20, 20]
        ),
        "fractional_max_pool3d": Rule(
            volumes, real(batch, 8, 3), kernel_size=[2, 2, 2], output_size=[5, 10, 10]
        ),
        "max_unpool2d": Rule(images, spread(images), output_size=[64, 64]),
        "max_unpool3d": Rule(
            volumes, spread(volumes), output_size=[16, 32, 32], stride=[2] * 3, padding=[0] * 3
        ),
        "grid_sampler_2d": Rule(images, real(batch, 32, 32, 2)),
        "grid_sampler_3d": Rule(volumes, real(batch, 8, 8, 8, 3)),
        "affine_grid_generator": Rule(real(batch, 2, 3), size=[batch, 3, 64, 64]),
        "im2col": Rule(images, **window),
        "col2im": Rule(real(batch, 72, 1024), output_size=[32, 32], **window),
        "pixel_shuffle": Rule(images, upscale_factor=2),
        "pixel_unshuffle": Rule(images, downscale_factor=2),
        "channel_shuffle": Rule(real(batch, 64, 32, 32), groups=4),
        "group_norm": Rule(images, channels, channels, num_groups=4, gradients=(0, 1, 2)),
        "instance_norm": Rule(images, channels, channels, use_input_stats=True, momentum=0.1),
        "rnn_relu_cell": Rule(step, step, state, state, gradients=(0, 1, 2, 3)),
    }


def _losses(scale: int) -> dict[str, Rule]:
    rows = 64 * scale
    scores, labels = real(rows, 512), _long(rows, below=512)
    signs = changed(real(rows), lambda x: np.sign(x - 0.5))
    return {
        "binary_cross_entropy* soft_margin_loss kl_div": Rule(scores, scores, gradients=(0,)),
        "mse_loss l1_loss smooth_l1_loss huber_loss": Rule(gradients=(0,)),
        "triplet_margin_loss": Rule(),
        "hinge_embedding_loss": Rule(scores, changed(scores, lambda x: np.sign(x - 0.5))),
        "margin_ranking_loss": Rule(scores, scores, changed(scores, lambda x: np.sign(x - 0.5))),
        "poisson_nll_loss": Rule(scores, scores, log_input=True),
        "cosine_embedding_loss": Rule(scores, scores, signs),
        "cross_entropy_loss multi_margin_loss": Rule(scores, labels),
        "nll_loss": Rule(real(rows * 128, 16), _long(rows * 128, below=16)),
        "nll_loss2d": Rule(real(4 * scale, 8, 64, 64), _long(4 * scale, 64, 64, below=8)),
        "multilabel_margin_loss": Rule(real(rows, 32), _long(rows, 32, below=32, start=-1)),
        "ctc_loss": Rule(
            changed(real(32, 4 * scale, 16), np.log),
            _long(4 * scale, 8, below=16, start=1),
            input_lengths=[32] * 4 * scale,
            target_lengths=[8] * 4 * scale,
        ),
    }


def _creation(scale: int) -> dict[str, Rule]:
    side, length, few = 512 * math.isqrt(scale), 32768 * scale, real(32 * scale, 512)
    return {
        "zeros ones full new_zeros new_ones new_full": Rule(size=[side, side]),
        "rand randn randint": Rule(size=[length]),
        "rand_like randn_like randint_like": Rule(few),
        "arange": Rule(end=length * 4),
        "linspace logspace": Rule(start=0, end=1, steps=length),
        "*_window": Rule(window_length=length // 2),
        "fft_fftfreq fft_rfftfreq randperm": Rule(n=length),
        "eye": Rule(n=side),
        "tril_indices triu_indices": Rule(row=side // 2, col=side // 2),
    }
