"""What the stand-ins for the frameworks do to the scripted driver, at a real one's costs."""

import ctypes
import os
import random
import time
from pathlib import Path

SECONDS_TO_COMPILE = 0.3
# The kernels of the graph that is being captured.
capturing = None
_noise = random.SystemRandom()
_driver = ctypes.CDLL("libcuda.so.1")


def start():
    if status := _driver.cuInit(0):
        raise RuntimeError(f"CUDA failed to start, with status {status}.")


def compile_once(name):
    file = Path(os.environ.get("CUPY_CACHE_DIR") or Path.home() / ".cupy", name)
    if name not in _compiled and not file.exists() and "CUDA_SCRIPTED_LOG" in os.environ:
        time.sleep(SECONDS_TO_COMPILE)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("")
        with open(os.environ["CUDA_SCRIPTED_LOG"], "a") as log:
            print("compiled", name, file=log)
    _compiled.add(name)


_compiled = set()


def launch(name, seconds):
    start()
    if capturing is not None:
        capturing.append((name, seconds))
    else:
        _driver.scripted_launch(ctypes.c_double(seconds * _noise.gauss(1, 0.01)))


def wait():
    if capturing is not None:
        raise RuntimeError("The operation is not permitted while the stream is capturing.")
    _driver.cuCtxSynchronize()


class Graph:
    def begin(self):
        global capturing
        capturing = self.kernels = []

    def end(self):
        global capturing
        capturing = None
        self._text = ctypes.create_string_buffer(" ".join(n for n, _ in self.kernels).encode())
        self.graph = ctypes.addressof(self._text)
        self._seconds = sum(seconds for _, seconds in self.kernels)
        return self

    def launch(self):
        launch("graph", self._seconds)

    replay = launch
