"""Reads the names of kernels from what oneDNN and cuDNN print while they run."""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
import sys
import tempfile
from collections import Counter
from typing import Iterable, Iterator

# Both libraries read these once, so a process that logs cannot also be timed.
VARIABLES = {
    **dict.fromkeys(("MKLDNN_VERBOSE", "DNNL_VERBOSE", "ONEDNN_VERBOSE"), "1"),
    "CUDNN_LOGLEVEL_DBG": "3",
    "CUDNN_LOGINFO_DBG": "1",
    "CUDNN_LOGDEST_DBG": "stdout",
}
# Later versions put more columns before "exec", and version 0 has no engine after it.
_ONEDNN = re.compile(
    r"(?:mkldnn|dnnl|onednn)_verbose,(?:[\w.]+,)*?exec(?::\w+)?,(?:[cg]pu[^,]*,)?([^,]+),([^,]+),"
)
_CUDNN = re.compile(
    r"function (cudnn(?!Get|Find|Create|Destroy|Set)\w*(?:Forward|Backward|Execute)\w*)\(\) called"
)


def kernels_in(lines: Iterable[str]) -> Counter[str]:
    kernels: Counter[str] = Counter()
    for line in lines:
        if match := _ONEDNN.search(line):
            kernels[f"oneDNN {match[1]} {match[2]}"] += 1
        elif match := _CUDNN.search(line):
            kernels[f"cuDNN {match[1]}"] += 1
    return kernels


@contextlib.contextmanager
def recording(kernels: Counter[str]) -> Iterator[None]:
    _flush()
    former = os.dup(1)
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        os.dup2(log.fileno(), 1)
        try:
            yield
        finally:
            _flush()
            os.dup2(former, 1)
            os.close(former)
        log.seek(0)
        kernels.update(kernels_in(iter(lambda: log.readline(4096), "")))


def _flush() -> None:
    with contextlib.suppress(ValueError):  # A benchmark may have closed it.
        sys.stdout.flush()
    ctypes.CDLL(None).fflush(None)
