"""Tells whether a folder of the cache is as we left it, by a list of its files' sizes."""

import json
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock


@contextmanager
def kept(folder: Path, left_out: Collection[str] = ()) -> Iterator[None]:
    """Locks it for work that makes it if it is not there, which a damaged one then is not."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        remove_if_damaged(folder)
        yield
        seal(folder, left_out)


def seal(folder: Path, left_out: Collection[str] = ()) -> None:
    """`left_out` names the folders within it that change by themselves."""
    sizes, pending = {}, [str(folder)]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    sizes[entry.path] = entry.stat(follow_symlinks=False).st_size
                elif entry.name not in left_out:
                    pending.append(entry.path)
    start = len(str(folder)) + 1
    with suppress(OSError):  # Half a seal counts as a broken one.
        _seal_of(folder).write_text(json.dumps({k[start:]: v for k, v in sizes.items()}))


def break_seal(folder: Path) -> None:
    """Before work that must not be taken up again half done."""
    _seal_of(folder).write_text("")


def remove_if_damaged(folder: Path) -> bool:
    """Whether it did. Files that were added do no harm, and a folder never sealed is trusted."""
    if not _seal_of(folder).exists():
        return False
    with suppress(OSError, ValueError, AttributeError):
        sizes = json.loads(_seal_of(folder).read_bytes())
        if all(os.lstat(f"{folder}/{name}").st_size == size for name, size in sizes.items()):
            return False
    shutil.rmtree(folder, ignore_errors=True)
    _seal_of(folder).unlink()
    return True


def _seal_of(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.seal")
