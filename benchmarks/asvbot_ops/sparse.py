"""Sparse arrays with one value in twenty, and the graph operators that work on them."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np

from .harness.backends.on_cupy import scipy_of
from .harness.cases import benchmarks
from .harness.derived.inputs import thinned
from .harness.operator import Arrays, Operator, Shape, Sparse, dense, two_inputs, uniform

_STORAGES = {"storage": ("csr", "row_sparse")}
_SEEDS, _SAMPLING = 16, {"num_hops": 2, "num_neighbor": 4, "max_num_vertices": 400}


def _graph(shape: Shape) -> Arrays:
    """Edges numbered from 1, the vertices to start from, and a weight for each vertex."""
    edges = thinned(np.ones(shape, "int64"), "csr").dense
    numbered = Sparse(edges * edges.cumsum().reshape(shape), "csr")
    return [numbered, np.arange(_SEEDS, dtype="int64"), uniform(shape[0], low=0.1)]


def _sample(nd: Any, graph: Any, seeds: Any, _weights: Any) -> Any:
    return nd.contrib.dgl_csr_neighbor_uniform_sample(graph, seeds, num_args=2, **_SAMPLING)


def _sample_by_weight(nd: Any, graph: Any, seeds: Any, weights: Any) -> Any:
    sample = nd.contrib.dgl_csr_neighbor_non_uniform_sample
    return sample(graph, weights, seeds, num_args=3, **_SAMPLING)


def _compaction(mx: Any, *inputs: Any) -> Any:
    vertices, sampled, _ = _sample(mx.nd, *inputs)
    options = {"graph_sizes": int(vertices[-1].asscalar()), "return_mapping": False}
    return functools.partial(mx.nd.contrib.dgl_graph_compact, sampled, vertices, **options)


def _on_graph(name: str, **fields: Any) -> Operator:
    return Operator(
        name,
        full=(2048, 2048),
        inputs=_graph,
        gradients=(),
        on_gpu=False,
        covers=[f"_contrib_{name}"],
        **fields,
    )


globals().update(
    benchmarks(
        Operator(
            "elemwise_add",
            variants=_STORAGES,
            inputs=lambda shape, storage: [thinned(dense(x), storage) for x in two_inputs(shape)],
            torch=lambda torch, a, b, storage: a + b,
            cupy=lambda cupy, a, b, storage: a + b,
            cupy_backends=["cupy"],
            mxnet=lambda nd, a, b, storage: nd.sparse.elemwise_add(a, b),
            numpy=lambda a, b, storage: a + b,
            gradients=(),
        ),
        Operator(
            "add_to_dense",
            variants=_STORAGES,
            inputs=lambda s, storage: [uniform(*s), thinned(uniform(*s, seed=1), storage)],
            torch=lambda torch, a, b, storage: a + b,
            cupy=lambda cupy, a, b, storage: b + a,
            cupy_backends=["cupy"],
            mxnet=lambda nd, a, b, storage: nd.sparse.elemwise_add(a, b),
            numpy=lambda a, b, storage: a + b,
            gradients=(),
        ),
        Operator(
            "dense_dot_csr",
            inputs=lambda s: [uniform(64, s[0]), thinned(uniform(*s), "csr")],
            mxnet=lambda nd, a, b: nd.sparse.dot(a, b, forward_stype="default"),
            torch=lambda torch, a, b: a @ b,
            cupy=lambda cupy, a, b: (b.T @ a.T).T,
            cupy_backends=["cupy"],
            numpy=lambda a, b: a @ b,
            gradients=(),
            work=lambda x, _: (2 * len(x[0]) * len(x[1].nonzero()[0]), "FLOP"),
        ),
        Operator(
            "csr_dot_dense",
            inputs=lambda s: [thinned(uniform(*s), "csr"), uniform(s[1], 64)],
            mxnet=lambda nd, a, b: nd.sparse.dot(a, b),
            torch=lambda torch, a, b: a @ b,
            cupy=lambda cupy, a, b: a @ b,
            cupy_backends=["cupy"],
            numpy=lambda a, b: a @ b,
            gradients=(1,),
            work=lambda x, _: (2 * x[1].shape[1] * len(x[0].nonzero()[0]), "FLOP"),
        ),
        Operator(
            "cast_storage",
            variants=_STORAGES,
            inputs=lambda shape, storage: [thinned(uniform(*shape), storage).dense],
            mxnet=lambda nd, x, storage: nd.cast_storage(x, storage),
            torch=lambda torch, x, storage: (
                x.to_sparse_csr() if storage == "csr" else x.to_sparse(1)
            ),
            cupy=lambda cupy, x, storage: scipy_of(cupy, "sparse").csr_matrix(x),
            cupy_backends=["cupy"],
            gradients=(),
            covers=["cast_storage", "aten::to_sparse", "aten::to_sparse_csr"],
        ),
        _on_graph("dgl_csr_neighbor_uniform_sample", mxnet=_sample, tolerance=math.inf),
        _on_graph(
            "dgl_csr_neighbor_non_uniform_sample", mxnet=_sample_by_weight, tolerance=math.inf
        ),
        _on_graph("dgl_graph_compact", model=_compaction, tolerance=math.inf),
        _on_graph("dgl_adjacency", mxnet=lambda nd, graph, *_: nd.contrib.dgl_adjacency(graph)),
        _on_graph(
            "dgl_subgraph",
            mxnet=lambda nd, g, seeds, _: nd.contrib.dgl_subgraph(g, seeds, return_mapping=False),
            tolerance=math.inf,
        ),
    )
)
