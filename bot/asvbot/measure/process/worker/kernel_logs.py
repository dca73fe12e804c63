"""Reads the names of kernels from what oneDNN and cuDNN print while they run."""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator

# Both libraries read these once, so a process that logs cannot also be timed.
VARIABLES = {
    **dict.fromkeys(("MKLDNN_VERBOSE", "DNNL_VERBOSE", "ONEDNN_VERBOSE"), "1"),
    "CUDNN_LOGLEVEL_DBG": "3",
    "CUDNN_LOGINFO_DBG": "1",
    "CUDNN_LOGDEST_DBG": "stdout",
}
_MOST_BYTES = 64 << 20
# Later versions put more columns before "exec", and version 0 has no engine after it.
_ONEDNN = re.compile(
    r"(?:mkldnn|dnnl|onednn)_verbose,(?:[\w.]+,)*?exec(?::\w+)?,(?:[cg]pu[^,]*,)?([^,]+),([^,]+),"
)
_CUDNN = re.compile(
    r"function (cudnn(?!Get|Find|Create|Destroy|Set)\w*(?:Forward|Backward|Execute)\w*)\(\) called"
)


def kernels_in(lines: Iterable[str], timed: bool = False) -> Counter[str]:
    """How often each ran; or if `timed`, the nanoseconds of those whose log gives them."""
    kernels: Counter[str] = Counter()
    for line in lines:
        if match := _ONEDNN.search(line):
            with contextlib.suppress(ValueError):
                amount = round(1e6 * float(line.rpartition(",")[2])) if timed else 1
                kernels[f"oneDNN {match[1]} {match[2]}"] += amount
        elif not timed and (match := _CUDNN.search(line)):
            kernels[f"cuDNN {match[1]}"] += 1
    return kernels


@contextlib.contextmanager
def recording(kernels: Counter[str], timed: bool = False) -> Iterator[None]:
    """Standard output must be a file that can be read, as a worker's is."""
    flush()
    os.ftruncate(1, 0)
    yield
    flush()
    log = os.pread(1, min(os.fstat(1).st_size, _MOST_BYTES), 0).decode(errors="replace")
    kernels.update(kernels_in(log.splitlines(), timed))


def flush() -> None:
    with contextlib.suppress(ValueError):  # A benchmark may have closed them.
        sys.stdout.flush()
        sys.stderr.flush()
    ctypes.CDLL(None).fflush(None)
