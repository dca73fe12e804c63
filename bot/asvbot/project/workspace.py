"""Gives each side its own copy of the suite and of what lies around it, untracked files too.

asv runs a suite where it lies, one commit after the other. Here both sides run at once, and
neither may read what the other has written.
"""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from asvbot.errors import UsageError
from asvbot.git import Repository
from asvbot.model import SideName
from asvbot.project import trees
from asvbot.project.commits import Project
from asvbot.project.pytest_files import Tests, no_benchmarks, split_arguments

# An untracked path outside the suite is linked to, and not copied, if it holds more than this.
_MOST_BYTES, _MOST_FILES = 64 << 20, 1000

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
    # For pytest, the project's folder.
    suite_path: Path
    tests: Tests | None = None
    # That of `pristine`, if it is a checkout.
    commit: str = ""
    # The folders of `pristine` that `tree` only links to.
    bulk: frozenset[str] = frozenset()

    @property
    def tree(self) -> Path:
        """Among links to the origin's neighbours, for relative paths that leave it."""
        return self.folder / "root" / self.origin.relative_to("/")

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

    def clear_room(self) -> None:
        trees.remove(self.room)
        self.temporary.mkdir(parents=True)

    def renew_tree(self, own_files: Mapping[str, Path] = {}) -> None:
        """Undoes all that benchmarks have written, so that no draw of theirs outlasts a round."""
        trees.restore(self.pristine, self.tree, {self.pristine / name for name in self.bulk})
        for name, source in own_files.items():
            trees.replace(self.tree / name, source, self.pristine)

    def create(self) -> "Workspace":
        self.tree.mkdir(parents=True)
        for real, stand_in in zip(self.origin.parents, self.tree.parents, strict=False):
            with suppress(OSError):
                for name in set(os.listdir(real)) - set(os.listdir(stand_in)):
                    (stand_in / name).symlink_to(real / name)
        self.import_folder.mkdir()
        if not self.tests:
            importer = self.import_folder / f"{self.suite.name}.py"
            importer.write_text(_IMPORTER.format(folder=str(self.suite.parent)))
        return self

    def mentioned(self, names: Iterable[str]) -> list[str]:
        """Those that stand in quotes in the suite's code. Shells set `_`, which means nothing."""
        code = b"".join(file.read_bytes() for file in self._suite_files() if file.suffix == ".py")
        quoted = set(re.findall(rb"""["'](\w+)["']""", code)) - {b"_"}
        return sorted(name for name in names if os.fsencode(name) in quoted)

    def fingerprint(self) -> str:
        """Of the suite's content."""
        digest = hashlib.sha256()
        digest.update(self.commit.encode() * bool(self.bulk))
        for file in sorted(self._suite_files()):
            with file.open("rb") as content:
                digest.update(bytes(file.relative_to(self.pristine)))
                digest.update(hashlib.file_digest(content, "sha256").digest())
        return digest.hexdigest()

    def _suite_files(self) -> Iterator[Path]:
        for path in self.tests.own_paths if self.tests else [str(self.suite_path)]:
            top, bulk = self.pristine / path, {self.pristine / name for name in self.bulk}
            yield from filter(_is_plain, [top])
            for folder, folders, names in os.walk(top):
                folders[:] = (name for name in folders if Path(folder, name) not in bulk)
                yield from filter(_is_plain, (Path(folder, name) for name in names))


def lay_out(
    project: Project, side: SideName, arguments: Sequence[str], names: Iterable[str]
) -> list[Workspace]:
    """With the suite as that side's commit has it, or as it is on disk if no commit holds it.

    The `arguments` are pytest's.
    """
    suite, config = project.suite_on_disk, project.config
    pristine, is_asvs = project.pristine(side), not project.test_files
    if suite.is_relative_to(project.root):
        origin = project.root
        project.checkouts.of_files(project.repository, project.commits[side], pristine)
        if submodules := project.repository.gitlinks(project.commits[side]):
            whole = project.checkout(side)
            filled = (whole / name for name in submodules if any((whole / name).iterdir()))
            _Overlay(whole, pristine, [whole / suite.relative_to(origin)] * is_asvs, set()).add(
                filled
            )
        untracked = [origin / name for name in Repository(origin).untracked()]
    else:
        origin = config.folder if config.folder in suite.parents else suite.parent
        pristine.mkdir()
        untracked = list(origin.iterdir())
    tests = None if is_asvs else _tests(project, side, arguments)
    suites = [origin / path for path in tests.own_paths] if tests else [suite]
    _Overlay(origin, pristine, suites, {*config.output_folders, project.scratch}).add(untracked)
    copy = pristine / suite.relative_to(origin)
    if not copy.is_dir() or copy.resolve() != copy:
        what = "The project's folder" if tests else "benchmark_dir"
        raise UsageError(f"{what}, {suite}, is not in {side} ({project.commits[side][:8]}).")
    suite_path, commit = suite.relative_to(origin), project.commits[side] * (origin == project.root)
    bulk = project.bulk(side) if commit else frozenset()
    return [
        Workspace(
            project.scratch / name, origin, pristine, suite_path, tests, commit, bulk
        ).create()
        for name in names
    ]


def _tests(project: Project, side: SideName, arguments: Sequence[str]) -> Tests:
    top, found = Path(project.config.repo_subdir or ""), project.test_files[side]

    def files(side: SideName) -> list[str]:
        paths = map(Path, project.files[side])
        return [str(path.relative_to(top)) for path in paths if path.is_relative_to(top)]

    named, others = split_arguments(arguments, files("head"))
    paths = [str(path.relative_to(top)) for path in found.to_collect]
    if side == "head" and not (named or paths):
        raise UsageError(no_benchmarks(project.config, f" in {project.head.commit[:8]}"))
    paths = split_arguments(named, files(side))[0] if named else paths
    return Tests(
        [str(path) for path in found.own], paths, others if arguments else found.job.options
    )


@dataclass(frozen=True)
class _Overlay:
    """Adds untracked paths to a checkout, whose own files stay."""

    origin: Path
    checkout: Path
    suites: Sequence[Path]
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
        is_suites = any(path.is_relative_to(s) or s.is_relative_to(path) for s in self.suites)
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


def _is_plain(file: Path) -> bool:
    return file.is_file() and not file.is_symlink()
