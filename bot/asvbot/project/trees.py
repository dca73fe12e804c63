"""Keeps a copy of a folder as the original is. A large repository's bulk is linked, not copied."""

import itertools
import os
import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

_MOST_COPIED = 2000


def bulk_of(files: Collection[str], kept: Iterable[str]) -> frozenset[str]:
    """The largest folders, as far as too many files are left. None has a `kept` path in it."""
    if len(files) <= _MOST_COPIED:
        return frozenset()
    copied = {folder for path in kept for folder in _folders_of(path)}
    outermost = (next((f for f in _folders_of(path) if f not in copied), "") for path in files)
    bulk, left = set(), len(files)
    for folder, count in Counter(filter(None, outermost)).most_common():
        if left > _MOST_COPIED:
            bulk.add(folder)
            left -= count
    return frozenset(bulk)


def restore(source: Path, copy: Path, linked: Collection[Path]) -> None:
    copy.mkdir(exist_ok=True)
    wanted, intact = {entry.name: entry for entry in os.scandir(source)}, set()
    for entry in list(os.scandir(copy)):
        is_copy = entry.name in wanted and source / entry.name not in linked
        if is_copy and _state(entry) == _state(wanted[entry.name]):
            intact.add(entry.name)
        else:
            remove(Path(entry))
    for name, entry in wanted.items():
        if source / name in linked:
            (copy / name).symlink_to(source / name)
        elif entry.is_dir(follow_symlinks=False):
            restore(source / name, copy / name, linked)
        elif name not in intact:
            shutil.copy2(entry, copy / name, follow_symlinks=False)


def replace(copy: Path, source: Path, original: Path) -> None:
    """One file of the copy of `original`. With no `source`, it goes."""
    for folder in reversed(copy.parents):
        linked = folder.readlink() if folder.is_symlink() else folder
        if linked.is_relative_to(original) and linked.resolve() == linked:
            folder.unlink()
            restore(linked, folder, set(linked.iterdir()))
    # A link in either commit could lead anywhere.
    if all(each.parent.resolve() == each.parent for each in (copy, source)):
        with suppress(OSError):  # One commit may have a file where the other has a folder.
            remove(copy)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir() and not source.is_symlink():  # A submodule.
                copy.symlink_to(source)
            else:
                shutil.copy2(source, copy, follow_symlinks=False)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _folders_of(path: str) -> Iterator[str]:
    """The outermost first."""
    return itertools.accumulate(path.split("/")[:-1], "{}/{}".format)


def _state(entry: os.DirEntry[str]) -> object:
    if entry.is_dir(follow_symlinks=False):
        return "folder"
    status = entry.stat(follow_symlinks=False)
    return status.st_mode, status.st_size, status.st_mtime_ns
