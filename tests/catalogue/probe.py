"""Runs in the frameworks' environment: each case of one backend, as the bot inspects it."""

import importlib
import itertools
import os
import pickle
import pkgutil
import runpy
import sys
from collections import Counter
from pathlib import Path

import asvbot_ops

backend, kernel_logs, output = sys.argv[1:]
recording = runpy.run_path(kernel_logs)["recording"]
os.dup2(os.open(f"{output}.log", os.O_RDWR | os.O_CREAT | os.O_APPEND), 1)
found = {}
for module in pkgutil.iter_modules(asvbot_ops.__path__):
    for name, row in [*vars(importlib.import_module(f"asvbot_ops.{module.name}")).items()]:
        for direction in ("forward", "backward"):
            method = getattr(row, f"time_{direction}", None)
            for params in itertools.product(*method.params) if method else ():
                if params[0] == backend:
                    label = f"{module.name}.{name}{list(params[2:]) or ''} {direction}"
                    try:
                        method.setup(*params)
                    except NotImplementedError as reason:
                        found[label] = {"skipped": str(reason)}
                        continue
                    with recording(kernels := Counter()):
                        method(None)
                    account = method.asvbot_inspect(*params)
                    outputs = [
                        (a.shape, a.dtype.name, a.tobytes()) for a in account.get("outputs", ())
                    ]
                    found[label] = {**account, "kernels": set(kernels), "outputs": outputs}
Path(output).write_bytes(pickle.dumps(found))
