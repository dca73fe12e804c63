"""Temporary folders. One that this run leaves, because it is large or is killed, goes later."""

import fcntl
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "asvbot-"
# Made once the folder is locked. It also tells ours from a user's folder of a like name.
_MARK = ".asvbot-scratch"
_SECONDS_TO_WAIT = 0.5
# A benchmark may have left a folder that cannot be written to.
_REMOVE = 'rm -rf -- "$1" || { chmod -R u+rwX -- "$1"; rm -rf -- "$1"; }'


@contextmanager
def scratch_folder() -> Iterator[Path]:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.getuid() and (folder / _MARK).exists():
                with _removed_afterwards(folder):
                    pass
    with _removed_afterwards(folder := Path(tempfile.mkdtemp(prefix=_PREFIX))):
        (folder / _MARK).touch()
        yield folder.resolve()


@contextmanager
def _removed_afterwards(folder: Path) -> Iterator[None]:
    """It is locked until it has gone. The kernel frees the lock when its holders die."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        try:
            yield
        finally:
            _remove(folder, descriptor)
    finally:
        os.close(descriptor)


def _remove(folder: Path, lock: int) -> None:
    """No verdict waits for it."""
    nothing = subprocess.DEVNULL
    process = subprocess.Popen(
        ["/bin/sh", "-c", _REMOVE, "sh", folder],
        env={"PATH": os.defpath},
        cwd="/",
        stdin=nothing,
        stdout=nothing,
        stderr=nothing,
        pass_fds=[lock],
        start_new_session=True,
    )
    waiting = threading.Thread(target=process.wait, daemon=True)
    waiting.start()
    waiting.join(_SECONDS_TO_WAIT)
