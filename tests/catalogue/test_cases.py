import importlib.util

import pytest

from asvbot_ops.harness.cases import benchmarks
from asvbot_ops.normalization import BatchNorm


@pytest.mark.skipif(importlib.util.find_spec("mxnet") is not None, reason="MXNet is installed")
def test_without_mxnet_its_cases_skip_and_the_reference_runs():
    with pytest.raises(NotImplementedError, match="MXNet is not installed"):
        BatchNorm.time_forward.setup("mkldnn", (2, 3, 4, 4), 1)
    BatchNorm.time_forward.setup("numpy", (2, 3, 4, 4), -1)
    assert BatchNorm().time_forward() is None


def test_the_full_size_adds_a_shape_and_the_reference_has_no_backward(monkeypatch):
    monkeypatch.setenv("ASVBOT_SIZE", "full")
    row = BatchNorm.operator
    full = benchmarks(row)["BatchNorm"]
    assert full.time_backward.params == [["mkldnn", "fallback"], [row.quick, row.full], [1, -1]]
