"""The values that flags take. It imports nothing, so that `--help` is quick."""

from enum import StrEnum


class Size(StrEnum):
    QUICK = "quick"
    FULL = "full"
    LARGE = "large"


class LaunchMethod(StrEnum):
    AUTO = "auto"
    SPAWN = "spawn"
    FORKSERVER = "forkserver"


class Framework(StrEnum):
    MXNET = "mxnet"
    PYTORCH = "pytorch"
    CUPY = "cupy"


class Hardware(StrEnum):
    CPU = "cpu"
    GPU = "gpu"
