import importlib.util
import math
import runpy

import pytest

from asvbot_ops import large
from asvbot_ops.convolution import Convolution
from asvbot_ops.harness.cases import benchmarks
from asvbot_ops.normalization import BatchNorm


@pytest.mark.skipif(importlib.util.find_spec("mxnet") is not None, reason="MXNet is installed")
def test_without_mxnet_its_cases_skip_and_the_reference_runs():
    with pytest.raises(NotImplementedError, match="MXNet is not installed"):
        BatchNorm.time_forward.setup("mkldnn", (2, 3, 4, 4), 1)
    BatchNorm.time_forward.setup("numpy", (2, 3, 4, 4), -1)
    assert BatchNorm().time_forward() is None


def test_the_full_size_adds_a_shape_threads_and_memory(monkeypatch):
    row = Convolution.operator
    assert not hasattr(Convolution, "peakmem_forward")
    monkeypatch.setenv("ASVBOT_SIZE", "full")
    full = benchmarks(row)["Convolution"]
    backends, shapes = full.time_backward.params
    assert shapes == [row.quick, row.full]
    assert "mkldnn-threads" in backends and "numpy" not in backends
    assert full.peakmem_forward.params[0] == [
        "mkldnn",
        "fallback",
        "numpy",
        "onednn-torch",
        "native-torch",
    ]
    assert full.track_device_memory.params[0] == ["cuda", "cudnn", "cudnn-torch", "cuda-torch"]


def test_only_the_large_size_passes_two_to_the_31_elements(monkeypatch):
    assert not hasattr(large, "negative")
    monkeypatch.setenv("ASVBOT_SIZE", "large")
    shapes = runpy.run_path(large.__file__, run_name="asvbot_ops.again")[
        "negative"
    ].time_forward.params[1]
    assert [math.prod(shape) > 2**31 for shape in shapes] == [True]
