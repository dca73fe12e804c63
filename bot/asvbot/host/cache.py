"""Folders that keep asv's environments between runs."""

import fnmatch
import hashlib
import itertools
import os
import re
import shutil
import uuid
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from filelock import BaseFileLock, FileLock, Timeout

_SLOTS_KEPT = 8
_SET_ASIDE = "set-aside"
DEPENDENCY_FILES = (
    "*pyproject.toml",
    "*setup.py",
    "*setup.cfg",
    "*requirements*.txt",
    "*constraints*.txt",
    "*environment*.y*ml",
    "*.lock",
    "*pylock.toml",
    "*uv.toml",
    "*pixi.toml",
)


def cache_dir() -> Path:
    return Path(
        os.environ.get("ASVBOT_CACHE_DIR") or platformdirs.user_cache_dir("asvbot")
    ).resolve()


def tools_dir() -> Path:
    return cache_dir() / "tools"


def content_key(recipe: str, files: Mapping[str, str]) -> str:
    """Equal for commits that ask for the same dependencies.

    Between commits asv uninstalls only the project, so any other commit would inherit leftovers.
    """
    declares = re.compile("|".join(map(fnmatch.translate, DEPENDENCY_FILES))).match
    declared = sorted(item for item in files.items() if declares(item[0]))
    return hashlib.sha256(repr((recipe, declared)).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Slot:
    """One asv `env_dir`, locked while a run uses it. It holds one commit at a time."""

    path: Path
    lock: BaseFileLock

    @property
    def commit(self) -> str:
        return _read(self.path / "commit")

    @property
    def created_by(self) -> str:
        """The run that built it from nothing, as long as no other commit has followed."""
        return _read(self.path / "created-by")

    def record(self, commit: str, run: str) -> None:
        if commit != self.commit:
            (self.path / "created-by").write_text("" if self.commit else run)
        (self.path / "commit").write_text(commit)

    def set_aside(self) -> None:
        """For `claim_disposable`."""
        (self.path / _SET_ASIDE).touch()

    def discard(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        if not self.path.exists():
            _taint(self.path).unlink(missing_ok=True)
        self.lock.release()
        Path(self.lock.lock_file).unlink(missing_ok=True)

    def empty(self) -> None:
        shutil.rmtree(self.path)
        self.path.mkdir()


def claim(key: str, commit: str, spare: Collection[str] = ()) -> Slot:
    """The free slot that best suits `commit`, leaving alone those with a commit to `spare`."""
    root = cache_dir() / "environments"
    root.mkdir(parents=True, exist_ok=True)
    held = {path: _read(path / "commit") for path in root.glob(f"{key}-*") if path.is_dir()}
    reusable = [path for path in held if held[path] == commit or held[path] not in spare]
    reusable.sort(key=lambda p: ((p / _SET_ASIDE).exists(), held[p] != commit, _last_used(p)))
    # Names of one length: the length of a path alone can move timings.
    names = (root / f"{key}-{number:03}" for number in itertools.count())
    candidates = itertools.chain(reusable, (path for path in names if path not in held))
    slot = next(filter(None, map(_try_lock, (p for p in candidates if not _taint(p).exists()))))
    slot.path.mkdir(exist_ok=True)
    slot.path.touch()
    return slot


def claim_disposable(key: str) -> Slot:
    """For a stranger's code, and to be discarded. It saves a new install if one was set aside."""
    for mark in (cache_dir() / "environments").glob(f"{key}-*/{_SET_ASIDE}"):
        if slot := _try_lock(mark.parent):
            if mark.exists():
                # No later run takes it, even if this one is killed.
                _taint(slot.path).touch()
                mark.unlink()
                return slot
            slot.lock.release()
    slot = claim(uuid.uuid4().hex[: len(key)], "")
    _taint(slot.path).touch()
    return slot


def evict(keep: int = _SLOTS_KEPT) -> None:
    for mark in (cache_dir() / "environments").glob("*.tainted"):
        if slot := _try_lock(mark.with_suffix("")):  # Its run was killed.
            slot.discard()
    slots = [path for path in (cache_dir() / "environments").iterdir() if path.is_dir()]
    for path in sorted(slots, key=_last_used)[: -keep or None]:
        if slot := _try_lock(path):
            (path / "commit").unlink(missing_ok=True)
            shutil.rmtree(path, ignore_errors=True)
            slot.lock.release()


def _try_lock(path: Path) -> Slot | None:
    lock = FileLock(path.with_suffix(".lock"), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        return None
    return Slot(path, lock)


def _taint(path: Path) -> Path:
    return path.with_suffix(".tainted")


def _last_used(path: Path) -> float:
    return path.stat().st_mtime if path.exists() else 0.0


def _read(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""
