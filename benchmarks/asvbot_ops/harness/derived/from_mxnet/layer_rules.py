"""Inputs for the layers, losses and image operators whose signature is not enough."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from ..inputs import CHANNELS, IMAGES, MATRIX, SIDE, Input, Rule, boxes, exactly, real, whole

_SAME: dict[str, Any] = {"kernel": (3, 3), "pad": (1, 1)}
_FILTERS, _LABELS = real(16, 16, 3, 3, low=-0.1, high=0.1), whole(SIDE, below=SIDE)
_SMALL, _OFFSETS = real(1, 16, 16, 16), real(1, 18, 16, 16)
_PICTURE = whole(128, 128, 3, below=256, dtype="uint8")
_REGIONS, _ANCHORS = boxes(16, scale=31, first=0), boxes(1, 512)
_SEQUENCE, _LENGTHS = real(32, 16, 64), whole(16, start=1, below=33)
_PROJECTIONS, _KEYS, _ATTENTION = real(32, 4, 3 * 64), real(32, 4, 2 * 64), real(16, 32, 32)
_RANGE = (exactly([-1]), exactly([1]))


def _int8(*shape: int) -> Input:
    return whole(*shape, start=-127, below=128, dtype="int8")


def _bitmap(seed: int) -> Any:
    """The picture as a BMP file, which takes no encoder to write."""
    pixels = _PICTURE.make(seed).tobytes()
    header = struct.pack("<2sI4xIIiiHH24x", b"BM", 54 + len(pixels), 54, 40, 128, 128, 1, 24)
    return np.frombuffer(header + pixels, "uint8")


RULES = {
    # Layers
    "Convolution_v1": Rule(IMAGES, _FILTERS, CHANNELS, num_filter=16, **_SAME),
    "Pooling_v1": Rule(IMAGES, kernel=(2, 2), stride=(2, 2)),
    "_contrib_BatchNormWithReLU": Rule(IMAGES, *[CHANNELS] * 4),
    "_contrib_SyncBatchNorm": Rule(IMAGES, *[CHANNELS] * 4, key="asvbot"),
    "InstanceNorm": Rule(IMAGES, CHANNELS, CHANNELS),
    "GroupNorm": Rule(IMAGES, CHANNELS, CHANNELS, num_groups=16),
    "LRN": Rule(IMAGES, nsize=5),
    "UpSampling": Rule(IMAGES, scale=2, sample_type="nearest"),
    "Crop": Rule(IMAGES, h_w=(16, 16)),
    "Correlation": Rule(_SMALL, _SMALL, max_displacement=1, pad_size=1),
    "im2col": Rule(IMAGES, **_SAME),
    "col2im": Rule(real(2, 144, 256), output_size=(16, 16), **_SAME),
    "BilinearSampler": Rule(IMAGES, real(2, 2, 32, 32, low=-0.9)),
    "GridGenerator": Rule(real(8, 6), transform_type="affine", target_shape=(64, 64)),
    "SpatialTransformer": Rule(
        IMAGES,
        real(2, 6, high=0.3),
        target_shape=(32, 32),
        transform_type="affine",
        sampler_type="bilinear",
    ),
    "_contrib_AdaptiveAvgPooling2D": Rule(IMAGES, output_size=7),
    "_contrib_BilinearResize2D": Rule(IMAGES, height=48, width=48),
    "_contrib_DeformableConvolution": Rule(
        _SMALL, _OFFSETS, _FILTERS, num_filter=16, no_bias=True, **_SAME
    ),
    "_contrib_ModulatedDeformableConvolution": Rule(
        _SMALL, _OFFSETS, real(1, 9, 16, 16), _FILTERS, num_filter=16, no_bias=True, **_SAME
    ),
    "_contrib_SparseEmbedding": Rule(
        _LABELS, MATRIX, input_dim=SIDE, output_dim=SIDE, gradients=()
    ),
    # Sequences and attention
    "Sequence(Last|Mask|Reverse)": Rule(_SEQUENCE, _LENGTHS, use_sequence_length=True),
    "_contrib_interleaved_matmul_selfatt_qk": Rule(_PROJECTIONS, heads=4),
    "_contrib_interleaved_matmul_selfatt_valatt": Rule(_PROJECTIONS, _ATTENTION, heads=4),
    "_contrib_interleaved_matmul_encdec_qk": Rule(real(32, 4, 64), _KEYS, heads=4),
    "_contrib_interleaved_matmul_encdec_valatt": Rule(_KEYS, _ATTENTION, heads=4),
    "_contrib_hawkesll": Rule(
        real(16, 4),
        real(4),
        real(4),
        real(16, 4),
        real(16, 64),
        whole(16, 64, below=4, dtype="int32"),
        exactly([64] * 16),
        exactly([64] * 16),
    ),
    # Losses
    "SoftmaxOutput|SVMOutput|softmax_cross_entropy": Rule(MATRIX, _LABELS),
    "CTCLoss": Rule(real(32, 8, 16), whole(8, 8, start=1, below=16)),
    # Detection
    "ROIPooling|_contrib_ROIAlign": Rule(IMAGES, _REGIONS, pooled_size=(7, 7), spatial_scale=1),
    "_contrib_RROIAlign": Rule(
        IMAGES, exactly([[0, 16, 16, 12, 8, 30]] * 8), pooled_size=(7, 7), spatial_scale=1
    ),
    "_contrib_PSROIPooling": Rule(IMAGES, _REGIONS, spatial_scale=1, output_dim=4, pooled_size=2),
    "_contrib_(Multi)?Proposal": Rule(
        real(1, 24, 8, 8),
        real(1, 48, 8, 8, high=0.2),
        exactly([[128, 128, 1]]),
        rpn_pre_nms_top_n=200,
        rpn_post_nms_top_n=50,
    ),
    "_contrib_MultiBoxPrior": Rule(IMAGES, sizes=(0.5, 0.25), ratios=(1, 2)),
    "_contrib_MultiBoxTarget": Rule(_ANCHORS, boxes(2, 8, first=0), real(2, 3, 512)),
    "_contrib_MultiBoxDetection": Rule(real(2, 3, 512), real(2, 2048), _ANCHORS),
    "_contrib_box_nms": Rule(real(2, 256, 6)),
    "_contrib_box_iou": Rule(boxes(128), boxes(128)),
    "_contrib_box_decode": Rule(real(8, 512, 4), _ANCHORS),
    "_contrib_box_encode": Rule(
        whole(8, 512, below=2),
        whole(8, 512, below=16),
        boxes(8, 512),
        boxes(8, 16),
        real(4),
        real(4),
    ),
    "_contrib_bipartite_matching": Rule(real(64, 64), threshold=0.2),
    # Pictures
    "_image_(to_tensor|flip_.*|random_(?!color_jitter).*)": Rule(_PICTURE),
    "_image_random_color_jitter": Rule(
        _PICTURE, brightness=0.2, contrast=0.2, saturation=0.2, hue=0.2
    ),
    "_image_adjust_lighting": Rule(_PICTURE, alpha=(0.1, 0.1, 0.1)),
    "_image_crop": Rule(real(128, 128, 3), x=8, y=8, width=96, height=96),
    "_image_normalize": Rule(real(3, 128, 128), mean=(0.5,) * 3, std=(0.2,) * 3),
    "_image_resize": Rule(_PICTURE, size=(224, 224)),
    "_cvimresize": Rule(_PICTURE, w=224, h=224),
    "_cvcopyMakeBorder": Rule(_PICTURE, top=8, bot=8, left=8, right=8),
    "_cvimdecode": Rule(Input((128, 128, 3), _bitmap)),
    # int8
    "_contrib_quantize_asym": Rule(_SEQUENCE, min_calib_range=0, max_calib_range=1),
    "_contrib_calibrate_entropy": Rule(
        whole(301, start=1, below=100), exactly(np.linspace(-1, 1, 302))
    ),
    "_contrib_quantized_act": Rule(_int8(*IMAGES.shape), *_RANGE, act_type="relu"),
    "_contrib_quantized_flatten": Rule(_int8(*IMAGES.shape), *_RANGE),
    "_contrib_quantized_batch_norm": Rule(
        _int8(*IMAGES.shape), *[CHANNELS] * 4, *_RANGE, min_calib_range=-4, max_calib_range=4
    ),
    "_contrib_quantized_concat": Rule(*[_int8(*IMAGES.shape)] * 2, *_RANGE * 2, num_args=2),
    "_contrib_quantized_elemwise_add": Rule(*[_int8(SIDE, SIDE)] * 2, *_RANGE * 2),
    "_contrib_quantized_embedding": Rule(
        _LABELS, _int8(SIDE, SIDE), *_RANGE, input_dim=SIDE, output_dim=SIDE
    ),
    "_contrib_quantized_fully_connected": Rule(
        _int8(64, SIDE), _int8(SIDE, SIDE), _int8(SIDE), *_RANGE * 3, num_hidden=SIDE
    ),
}
