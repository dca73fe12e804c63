"""This machine's NVIDIA cards, as nvidia-smi tells of them."""

import csv
import os
import subprocess
import sys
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
# nvidia-smi numbers the cards by their bus, and CUDA by their speed.
_ASK_CUDA = """
import ctypes, itertools, uuid
cuda, device, answer = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(), (ctypes.c_char * 16)()
for number in () if cuda.cuInit(0) else itertools.count():
    if cuda.cuDeviceGet(ctypes.byref(device), number) or cuda.cuDeviceGetUuid(answer, device):
        break
    print(f"GPU-{uuid.UUID(bytes=answer.raw)}")
"""


def visible_cards() -> tuple[Card, ...]:
    """In CUDA's order, so that the first is the one that cases use."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return ()
    query = f"--query-gpu={','.join(['uuid', *_QUERIES.values()])}"
    rows = csv.reader(
        _lines_of("nvidia-smi", query, "--format=csv,noheader"), skipinitialspace=True
    )
    cards = {
        # What a card does not tell is in brackets, as in [N/A].
        uuid: Card(**{k: value for k, value in zip(_QUERIES, row, strict=True) if value[:1] != "["})
        for uuid, *row in filter(None, rows)
        if len(row) == len(_QUERIES)
    }
    order = _cudas_cards() if len(cards) > 1 else cards
    return tuple(cards[uuid] for uuid in order if uuid in cards)


def make_devices(folder: Path = Path("/dev")) -> None:
    """The driver makes some device files when CUDA first starts, which it cannot in a sandbox."""
    if (folder / "nvidiactl").exists() and not (folder / "nvidia-uvm").exists():
        _cudas_cards()


def _cudas_cards() -> list[str]:
    return _lines_of(sys.executable, "-Ic", _ASK_CUDA)


def _lines_of(*command: str) -> list[str]:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=_TIMEOUT, check=True)
    except (OSError, subprocess.SubprocessError):  # There is no nvidia-smi, driver or card.
        return []
    return done.stdout.splitlines()
