"""This machine's NVIDIA cards, as nvidia-smi tells of them."""

import csv
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from asvbot.model import Card

_QUERIES = {
    "name": "name",
    "driver": "driver_version",
    "sm_clock": "clocks.sm",
    "top_sm_clock": "clocks.max.sm",
    "memory_clock": "clocks.mem",
    "top_memory_clock": "clocks.max.mem",
    "compute_mode": "compute_mode",
}
_TIMEOUT = 30


def visible_cards() -> tuple[Card, ...]:
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible in ("", "-1"):
        return ()
    command = ["nvidia-smi", f"--query-gpu={','.join(_QUERIES.values())}", "--format=csv,noheader"]
    command += [f"--id={visible}"] if visible else []
    try:
        said = subprocess.run(command, capture_output=True, text=True, timeout=_TIMEOUT, check=True)
    except (OSError, subprocess.SubprocessError):  # There is no nvidia-smi, driver or card.
        return ()
    rows = csv.reader(said.stdout.splitlines(), skipinitialspace=True)
    return tuple(
        # What a card does not tell is in brackets, as in [N/A].
        Card(**{key: value for key, value in zip(_QUERIES, row, strict=True) if value[:1] != "["})
        for row in rows
        if len(row) == len(_QUERIES)
    )


def make_devices(folder: Path = Path("/dev")) -> None:
    """The driver makes some device files when CUDA first starts, which it cannot in a sandbox."""
    if (folder / "nvidiactl").exists() and not (folder / "nvidia-uvm").exists():
        start = "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0)"
        with suppress(subprocess.TimeoutExpired):
            subprocess.run([sys.executable, "-Ic", start], capture_output=True, timeout=_TIMEOUT)
