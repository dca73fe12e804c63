"""Keeps an install's luck from belonging to one side.

Where a file's pages lie in memory can move a time by a few percent, in every process alike. So a
file that both sides have becomes one file, and any other is copied again for each round.
"""

import filecmp
import os
import shutil
import stat
import struct
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from asvbot.model import SIDES, SideName

# Bytecode is read and not mapped, and names its own side's folder.
_PASSED_OVER = ("__pycache__", ".git")
# How bytecode that goes by its source's time starts: a version, no flags, and that time.
_BYTECODE_HEADER = struct.Struct("<4sII")


@dataclass(frozen=True)
class Unshared:
    """Files that one side has to itself."""

    files: Sequence[Path]
    retired: Path

    def redraw(self) -> None:
        """While none of the side's processes runs."""
        self.retired.mkdir(exist_ok=True)
        for file in self.files:
            # An empty shell of the old file stays, or the next copy would take its inode.
            shell = self.retired / uuid.uuid4().hex
            with suppress(OSError):
                os.link(file, shell, follow_symlinks=False)
            with suppress(FileNotFoundError, PermissionError):  # A benchmark's doing.
                _copy_in_place(file)
                if (old := shell.lstat()).st_nlink == 1 and stat.S_ISREG(old.st_mode):
                    shell.chmod(0o600)
                    os.truncate(shell, 0)


def share(roots: Mapping[SideName, Path], left_out: Sequence[str] = ()) -> list[Unshared]:
    """`left_out` has glob patterns for the folders from which nothing runs."""
    base, head = (set(files_in(roots[side], left_out)) for side in SIDES)
    shared = {name for name in base & head if _link(roots["base"] / name, roots["head"] / name)}
    unshared = []
    for side, names in zip(SIDES, (base, head), strict=True):
        retired = roots[side].with_name("retired")
        shutil.rmtree(retired, ignore_errors=True)
        unshared.append(Unshared([roots[side] / name for name in names - shared], retired))
    return unshared


def unshare(root: Path, left_out: Sequence[str] = ()) -> None:
    """Before a build, which may write into a file that another side still uses."""
    for name in files_in(root, left_out):
        if (root / name).stat().st_nlink > 1:
            _copy_in_place(root / name)


def files_in(root: Path, left_out: Sequence[str] = ()) -> Iterator[str]:
    skipped = {str(path) for pattern in left_out for path in root.glob(pattern)}
    pending, prefix = [str(root)], len(str(root)) + 1
    while pending:
        for entry in list(os.scandir(pending.pop())):
            if entry.is_file(follow_symlinks=False):
                yield entry.path[prefix:]
            elif entry.is_dir(follow_symlinks=False) and entry.name not in _PASSED_OVER:
                pending += [entry.path] * (entry.path not in skipped)


def _link(kept: Path, twin: Path) -> bool:
    """Whether they are now one file."""
    ours, theirs = kept.stat(), twin.stat()
    if os.path.samestat(ours, theirs):
        return True
    if ours.st_mode != theirs.st_mode or not filecmp.cmp(kept, twin, shallow=False):
        return False
    draft = _draft_beside(twin)
    try:
        os.link(kept, draft)
    except OSError:  # Some file systems have no links.
        return False
    draft.replace(twin)
    if twin.suffix == ".py":
        _keep_bytecode_valid(twin, int(theirs.st_mtime), int(ours.st_mtime))
    return True


def _keep_bytecode_valid(source: Path, old_time: int, new_time: int) -> None:
    """Or this side alone would compile the module at every import."""
    folder = source.with_name("__pycache__")
    if folder.is_symlink() or old_time == new_time:
        return
    for file in folder.glob(f"{source.stem}.*.pyc"):
        with suppress(OSError, struct.error):
            content = b"" if file.is_symlink() or not file.is_file() else file.read_bytes()
            version, flags, time = _BYTECODE_HEADER.unpack_from(content)
            if (flags, time) == (0, old_time):
                header = _BYTECODE_HEADER.pack(version, 0, new_time)
                file.unlink()
                file.write_bytes(header + content[len(header) :])


def _copy_in_place(file: Path) -> None:
    os.replace(shutil.copy2(file, _draft_beside(file), follow_symlinks=False), file)


def _draft_beside(file: Path) -> Path:
    return file.with_name(f".{uuid.uuid4().hex}")
