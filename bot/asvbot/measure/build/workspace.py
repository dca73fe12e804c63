"""Gives each side its own copy of the suite and of what lies around it, untracked files too.

asv runs a suite where it lies, one commit after the other. Here both sides run at once, and
neither may read what the other has written.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from asvbot.errors import UsageError
from asvbot.git import Repository
from asvbot.measure.build.project import Project
from asvbot.model import Side

# An untracked path outside the suite is linked to, and not copied, if it holds more than this.
_MOST_BYTES, _MOST_FILES = 64 << 20, 1000
# A larger file of the suite is copied again only if it has been written to.
_MOST_BYTES_TO_REDRAW = 16 << 20

# Lets a new interpreter import the suite by its name, and none of the suite's neighbours.
_IMPORTER = """\
import importlib.machinery, importlib.util, sys
spec = importlib.machinery.PathFinder.find_spec(__name__, [{folder!a}])
sys.modules[__name__] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[__name__])
"""


@dataclass(frozen=True)
class Workspace:
    # No benchmark writes here, except under `tree` and `room`.
    folder: Path
    # The user's folder that `tree` stands for, and the copy that it is restored from.
    origin: Path
    pristine: Path
    suite_path: Path

    @property
    def tree(self) -> Path:
        return self.folder / "tree"

    @property
    def suite(self) -> Path:
        return self.tree / self.suite_path

    @property
    def import_folder(self) -> Path:
        return self.folder / "imports"

    @property
    def room(self) -> Path:
        """For working directories and temporary files."""
        return self.folder / "room"

    @property
    def temporary(self) -> Path:
        return self.room / "tmp"

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.room))

    def renew(self) -> None:
        """Undoes all that benchmarks have written, so that no draw of theirs outlasts a round."""
        _remove(self.room)
        self.temporary.mkdir(parents=True, exist_ok=True)
        self._restore(self.pristine, self.tree)
        self.import_folder.mkdir(exist_ok=True)
        importer = self.import_folder / f"{self.suite.name}.py"
        importer.write_text(_IMPORTER.format(folder=str(self.suite.parent)))

    def fingerprint(self) -> str:
        """Of the suite's content."""
        digest, suite = hashlib.sha256(), self.pristine / self.suite_path
        for file in sorted(suite.rglob("*")):
            if file.is_file() and not file.is_symlink():
                with file.open("rb") as content:
                    digest.update(bytes(file.relative_to(suite)))
                    digest.update(hashlib.file_digest(content, "sha256").digest())
        return digest.hexdigest()

    def _restore(self, source: Path, copy: Path) -> None:
        copy.mkdir(exist_ok=True)
        wanted = {entry.name: entry for entry in os.scandir(source)}
        in_suite, kept = copy.is_relative_to(self.suite), set()
        for entry in list(os.scandir(copy)):
            if entry.name in wanted and _can_stay(entry, wanted[entry.name], in_suite):
                kept.add(entry.name)
            else:
                _remove(Path(entry))
        for name, entry in wanted.items():
            if entry.is_dir(follow_symlinks=False):
                self._restore(source / name, copy / name)
            elif name not in kept:
                shutil.copy2(entry, copy / name, follow_symlinks=False)


def lay_out(project: Project, side: Side, *names: str) -> list[Workspace]:
    """With the suite as that side's commit has it, or as it is on disk if no commit holds it."""
    suite, config = project.suite_on_disk, project.config
    pristine = project.scratch / f"pristine-{side}"
    if suite.is_relative_to(project.root):
        origin = project.root
        project.repository.check_out(project.commits[side], pristine)
        untracked = [origin / name for name in Repository(origin).untracked()]
    else:
        origin = config.folder if config.folder in suite.parents else suite.parent
        pristine.mkdir()
        untracked = list(origin.iterdir())
    asvs_own = {config.folder / f for f in (config.env_dir, config.results_dir, config.html_dir)}
    _Overlay(origin, pristine, suite, {*asvs_own, project.scratch}).add(untracked)
    copy = pristine / suite.relative_to(origin)
    if not copy.is_dir() or copy.resolve() != copy:
        commit = project.commits[side][:8]
        raise UsageError(f"benchmark_dir, {suite}, is not in {side} ({commit}).")
    suite_path = suite.relative_to(origin)
    return [Workspace(project.scratch / name, origin, pristine, suite_path) for name in names]


@dataclass(frozen=True)
class _Overlay:
    """Adds untracked paths to a checkout, whose own files stay."""

    origin: Path
    checkout: Path
    suite: Path
    left_out: set[Path]

    def add(self, paths: Iterable[Path]) -> None:
        for path in paths:
            copy = self.checkout / path.relative_to(self.origin)
            is_wanted = path not in self.left_out and path.name not in ("__pycache__", ".git")
            # A link in the commit could lead anywhere.
            if is_wanted and copy.resolve() == copy:
                with suppress(OSError):  # What cannot be read, no benchmark could read either.
                    self._add(path, copy)

    def _add(self, path: Path, copy: Path) -> None:
        copy.parent.mkdir(parents=True, exist_ok=True)
        is_suites = path.is_relative_to(self.suite) or self.suite.is_relative_to(path)
        if path.is_symlink() or not (is_suites or _is_small(path)):
            with suppress(OSError):
                copy.rmdir()  # A submodule's place.
            copy.symlink_to(path)
        elif path.is_dir():
            copy.mkdir(exist_ok=True)
            self.add(path.iterdir())
        elif path.is_file() and not copy.exists():
            shutil.copy2(path, copy)


def _is_small(path: Path) -> bool:
    size = path.lstat().st_size
    for count, each in enumerate(path.rglob("*")):
        size += each.lstat().st_size
        if count > _MOST_FILES or size > _MOST_BYTES:
            return False
    return size <= _MOST_BYTES


def _can_stay(copy: os.DirEntry[str], source: os.DirEntry[str], in_suite: bool) -> bool:
    now, then = copy.stat(follow_symlinks=False), source.stat(follow_symlinks=False)
    if source.is_dir(follow_symlinks=False):
        return copy.is_dir(follow_symlinks=False)
    is_intact = all(
        getattr(now, field) == getattr(then, field)
        for field in ("st_mode", "st_size", "st_mtime_ns")
    )
    return is_intact and (not in_suite or now.st_size > _MOST_BYTES_TO_REDRAW)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
