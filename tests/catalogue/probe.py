"""Runs in the environment that has MXNet: every case of one backend, with MKLDNN's log on."""

import ctypes
import importlib
import itertools
import json
import pkgutil
import sys

import numpy as np

import asvbot_ops
from asvbot_ops.harness.cases import prepare
from asvbot_ops.harness.operator import uniform

backend = sys.argv[1]


def say(**facts):
    ctypes.CDLL(None).fflush(None)
    print("probe", json.dumps(facts), flush=True)


def gap(actual, expected):
    return float(np.abs(np.ravel(actual) - np.ravel(expected)).max() / np.abs(expected).max())


def operators():
    for module in pkgutil.iter_modules(asvbot_ops.__path__, "asvbot_ops."):
        values = vars(importlib.import_module(module.name)).values()
        yield from (value.operator for value in values if hasattr(value, "time_forward"))


for operator in operators():
    for values in itertools.product(*operator.variants.values()):
        variant = dict(zip(operator.variants, values, strict=True))
        for direction in ("forward", "backward") if operator.gradients else ("forward",):
            call = prepare(operator, direction, backend, operator.quick, variant)
            first = call().asnumpy().astype("float64")
            say(start=f"{operator.name}{list(values) or ''} {direction}")
            second = call()
            say(end=True)
            if direction == "forward":
                reference = prepare(operator, direction, "numpy", operator.quick, variant)()
                say(gap=gap(first, reference))
            else:
                # The gradient is the same at every call. Its projection compares the backends.
                say(gap=gap(second.asnumpy(), first))
                say(projection=float(np.vdot(first, uniform(*first.shape) + 0.5)))
