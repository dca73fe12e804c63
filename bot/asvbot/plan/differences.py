"""What differs between two installs, file by file.

A file's key is the same on both sides: `site/` and its path in site-packages, `env/` or `slot/`
for the rest of the install, `repo/` for a checkout, `tree/` for the copy around the suite, and
`other/` for what both sides share.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

from asvbot.config.pyproject import package_name
from asvbot.install.environments import Install
from asvbot.model import SIDES, SideName
from asvbot.plan import syntax
from asvbot.plan.libraries import Library, is_library, open_library
from asvbot.plan.machine_code import Reader
from asvbot.plan.outline import Edit, Outline, edit_between
from asvbot.project.commits import NATIVE, Project
from asvbot.project.packages import is_aside
from asvbot.project.workspace import Workspace

_PROSE = re.compile(
    r"(.*/)?(\.[^/]+(/.*)?|[A-Z][A-Z_.-]+(\.txt)?|py\.typed)|.*\.(md|rst|pyi|cff|svg)|docs?/.*"
)
# Read by a build or by Python, and so never unseen. Native code may open any other kind of file.
_BUILD_INPUT = re.compile(
    r".*(\.(toml|cfg|ini|ya?ml|json|lock|in|cmake|build|cxx|hxx|hh|cuh|pxi)|file|CMakeLists\.txt)"
    r"|.*(requirements|constraints).*\.txt"
)
_METADATA = re.compile(r"(site/[^/-]+)[^/]*\.(?:dist|egg)-info/(.*)")
_NO_EDIT = Edit(frozenset(), ())


@dataclass(frozen=True)
class Place:
    """One side, as its processes find it."""

    install: Install
    workspace: Workspace
    # This side's versions of files that the workspace has from the other.
    own_files: Mapping[str, Path]


class Differences:
    def __init__(self, project: Project, places: Mapping[SideName, Place]) -> None:
        self._project, self._places = project, places
        self._changed_names = {PurePosixPath(path).name for path in project.changed_paths}
        self.differs = cache(self._differs)
        self.content = cache(self._content)
        self.outline = cache(self._outline)
        self.edit = cache(self._edit)
        self.library = cache(self._library)
        self.machine_code = cache(self._machine_code)

    def roots(self, side: SideName) -> dict[str, str]:
        """By folder, how the keys of its files start."""
        workspace = self._places[side].workspace
        folders = {**self._folders(side), "tree": workspace.tree}
        roots = {os.path.realpath(folder): prefix for prefix, folder in folders.items()}
        return roots | {str(workspace.pristine): "tree", str(workspace.import_folder): ""}

    @cached_property
    def own(self) -> tuple[str, ...]:
        """How the keys of the project's and the suite's files start."""
        built = (name for each in self._installs for name in each.manifest.built_here)
        names = {n for n in (*built, *self._project.packages) if not n.startswith("__")}
        in_site = (f"site/{name}" if "." in name else f"site/{name}/" for name in sorted(names))
        return ("repo/", "tree/", "slot/", "env/project/", *in_site)

    @cached_property
    def everywhere(self) -> str:
        """A difference that reaches every case, whatever it runs."""
        base, head = (each.manifest for each in self._installs)
        for name in base.changes_to(head, ()):
            packages = filter(None, (base.packages.get(name), head.packages.get(name)))
            if any(each.origin == "system" and not each.modules for each in packages):
                return f"the package {name}"
        for key in self._in_site:
            if key.endswith(".pth") and key.count("/") == 1:
                return key
        for path in self._unbuilt:
            is_seen = _BUILD_INPUT.fullmatch(path) or self._is_aside(path) or self._package_of(path)
            if _is_data(path) and not is_seen:
                return path
        return ""

    @cached_property
    def data(self) -> Mapping[str, str]:
        """By how the keys of a package start, one of its data files that differs."""
        files = (key for key in self._in_site if _is_data(key.removeprefix("site/")))
        found = {"/".join(key.split("/")[:2]) + "/": key for key in files}
        for path in filter(_is_data, self._unbuilt):
            if package := self._package_of(path):
                places = ("repo", "tree", "env/project")
                found |= {f"{place}/{package}/": path for place in places}
        return found

    @cached_property
    def has_python(self) -> bool:
        """Whether the project's Python code differs, as far as is known before any case runs."""
        own = (key for key in self._in_site if key.startswith(self.own) and key.endswith(".py"))
        is_unbuilt = any(path.endswith(".py") for path in self._unbuilt)
        return is_unbuilt or any(map(self.edit, own)) or bool(self.one_sided_packages)

    @cached_property
    def one_sided_packages(self) -> set[str]:
        """By the names that code would look for them under."""
        base, head = (
            {name for package in each.manifest.packages.values() for name in package.modules}
            for each in self._installs
        )
        return base ^ head

    @cached_property
    def has_native_source(self) -> bool:
        names = (*self._in_site, *self._changed_paths)
        return any(name.endswith((*NATIVE, ".cuh", ".cl")) for name in names)

    @cached_property
    def has_any(self) -> bool:
        """Whether anything differs that code which is not traced could run or read."""

        def changes_code(key: str) -> bool:
            return (edit := self.edit(key)) is None or edit.changes_code

        def is_edited(path: str) -> bool:
            texts = (self._project.repository.read(c, path) for c in self._project.commits.values())
            base, head = (text and syntax.parse(text.encode(errors="replace")) for text in texts)
            return not (base and head) or edit_between(Outline(base), Outline(head)).changes_code

        paths = (p for p in self._changed_paths if p in self._unbuilt or not self._is_aside(p))
        return any(
            not _PROSE.fullmatch(key) and (not key.endswith(".py") or changes_code(key))
            for key in self._in_site
        ) or any(not _PROSE.fullmatch(p) and (not p.endswith(".py") or is_edited(p)) for p in paths)

    @cached_property
    def own_libraries(self) -> list[str]:
        """The project's native libraries that differ."""
        return [key for key in self._in_site if is_library(key) and key.startswith(self.own)]

    def path(self, side: SideName, key: str) -> Path:
        prefix, _, name = key.partition("/")
        place = self._places[side]
        if prefix == "tree":
            return place.own_files.get(name) or place.workspace.pristine / name
        if prefix == "repo":
            return self._project.checkout(side) / name
        folder = self._folders(side)[prefix]
        if metadata := _METADATA.fullmatch(key):  # Its folder's name holds the version.
            found = folder.glob(f"{metadata[1].removeprefix('site/')}[-.]*info/{metadata[2]}")
            return next(found, folder / name)
        return folder / name

    def _package_of(self, path: str) -> str:
        folders = reversed(PurePosixPath(path).parents)
        return next((str(each) for each in folders if each.name in self._project.packages), "")

    def _is_aside(self, path: str) -> bool:
        return is_aside(PurePosixPath(path), self._project.subdir)

    @property
    def _installs(self) -> list[Install]:
        return [self._places[side].install for side in SIDES]

    def _folders(self, side: SideName) -> dict[str, Path]:
        install = self._places[side].install
        folders = {"repo": self._project.checkout_path(side)}
        if install.checkout:  # Both sides have the same `existing` environment.
            return folders
        environment = Path(install.executable).parents[1]
        site = Path(install.site_packages)
        return folders | {"slot": install.root, "env": environment, "site": site}

    @cached_property
    def _changed_paths(self) -> list[str]:
        return [path for path in self._project.changed_paths if not self._project.is_in_suite(path)]

    @cached_property
    def _unbuilt(self) -> set[str]:
        """The repository's changed files that a side uses where they lie."""
        packages = (each for i in self._installs for each in i.manifest.packages.values())
        if any(each.checkout for each in self._installs) or any(p.is_editable for p in packages):
            return set(self._changed_paths)
        return {path for place in self._places.values() for path in place.own_files}

    @cached_property
    def _in_site(self) -> list[str]:
        """The keys there that differ. Another's package is taken at its record's word."""
        base, head = (each.manifest.files for each in self._installs)
        keys = (f"site/{n}" for n in sorted({*base, *head}) if base.get(n) != head.get(n))
        return [
            key
            for key in keys
            if not (key.startswith(self.own) or key.endswith(".pth")) or self.differs(key)
        ]

    def _differs(self, key: str) -> bool:
        metadata = _METADATA.fullmatch(key)
        if metadata and metadata[2] != "entry_points.txt":
            name = package_name(metadata[1].removeprefix("site/"))
            old, new = (each.manifest for each in self._installs)
            return metadata[2] == "METADATA" and name in old.changes_to(new, ())
        if key.startswith("other/"):
            return False
        base, head = (self.path(side, key) for side in SIDES)
        if base.is_dir() and head.is_dir():
            names = {*os.listdir(base)} ^ {*os.listdir(head)}
            return f"{key}/".startswith(self.own) and any(
                not _PROSE.fullmatch(n) for n in names - {"__pycache__"}
            )
        if not (base.is_file() and head.is_file()):
            return base.is_file() != head.is_file()
        if base.samefile(head):
            return False
        name = base.name
        if is_library(name):
            before, after = (self.library(side, key) for side in SIDES)
            if before and after:
                return before.fingerprint != after.fingerprint
        # A build writes its version anew, into a file that the repository does not change.
        is_generated = key.startswith(self.own) and name not in self._changed_names
        is_generated &= name.endswith(".py") and bool(self._changed_names)
        if is_generated and re.fullmatch(r"_*(scm_)?version_*\.py", name):
            return False
        return len({self._without_places(side, key, is_generated) for side in SIDES}) > 1

    def _without_places(self, side: SideName, key: str, and_versions: bool) -> bytes:
        content = self.path(side, key).read_bytes()
        for text in self._own_texts(side, and_versions):
            content = content.replace(text, b"")
        return content

    def _own_texts(self, side: SideName, versions: bool) -> Iterator[bytes]:
        install = self._places[side].install
        yield from map(os.fsencode, (install.root, self._project.checkout_path(side)))
        if versions:
            yield self._project.commits[side].encode()
            own = (p for p in install.manifest.packages.values() if p.origin == "repository")
            yield from (f"{q}{p.version}{q}".encode() for p in own for q in "\"'")

    def _content(self, side: SideName, key: str) -> bytes:
        with suppress(OSError):
            return self.path(side, key).read_bytes()
        return b""

    def _outline(self, side: SideName, key: str) -> Outline | None:
        """None for a file that this Python cannot parse."""
        if side == "base" and self.content("base", key) == self.content("head", key):
            return self.outline("head", key)
        tree = syntax.parse(self.content(side, key))
        return Outline(tree) if tree else None

    def _edit(self, key: str) -> Edit | None:
        """None where that cannot be told, and for other packages' files."""
        if not self.differs(key):
            return _NO_EDIT
        if not key.startswith(self.own):
            return None
        base, head = (self.outline(side, key) for side in SIDES)
        with suppress(RecursionError):
            return edit_between(base, head) if base and head else None
        return None

    def _library(self, side: SideName, key: str) -> Library | None:
        return open_library(self.path(side, key), list(self._own_texts(side, versions=False)))

    def _machine_code(self, side: SideName, key: str) -> Reader | None:
        library = self.library(side, key)
        return Reader(library) if library and library.functions else None


def _is_data(path: str) -> bool:
    return not (
        path.endswith((".py", ".pth", *NATIVE)) or is_library(path) or _PROSE.fullmatch(path)
    )
