"""Whether what the diff changes is in the installs. If not, both sides time the same thing."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath

from asvbot.config.pyproject import package_name
from asvbot.install.environments import Install, import_folders
from asvbot.install.locks import is_lock
from asvbot.install.manifest import Package
from asvbot.install.pins import Pin, changed_pins
from asvbot.model import SIDES, NotInstalled, SideName
from asvbot.project.commits import NATIVE, Project
from asvbot.project.packages import is_aside

_Pair = Mapping[SideName, Install]


def not_installed(
    project: Project, pair: _Pair, imported: Collection[str] | None
) -> Iterator[NotInstalled]:
    """`imported` has the top-level modules that the cases use, if those are known."""
    for pin in changed_pins(project):
        yield from _pin(project, pair, pin, imported)
    base, head = (project.files[side] for side in SIDES)
    for path in map(PurePosixPath, project.changed_paths):
        is_edited = base.get(str(path)) != head.get(str(path))
        if not is_edited or project.is_in_suite(str(path)) or is_aside(path, project.subdir):
            continue
        if _is_stale_copy(project, pair, path) or _is_unbuilt(project, pair, path):
            yield NotInstalled(path=str(path))


def _pin(
    project: Project, pair: _Pair, pin: Pin, imported: Collection[str] | None
) -> Iterator[NotInstalled]:
    base, head = (pair[side].manifest.packages.get(pin.name) for side in SIDES)
    if not (base and head) or base.version != head.version or _is_own(project, pin.name):
        return
    is_beside_lock = pair["head"].lock and pin.path.endswith(".txt")
    if is_beside_lock or pin.name.startswith(("pytest", "pluggy")):
        return
    if head.modules:
        is_used = imported is None or not head.modules.isdisjoint(imported)
    else:  # A native library, or Python.
        is_used = not is_lock(pin.path)
    if is_used and not all(pin.allows(side, head.version) for side in SIDES):
        before, after = (" or ".join(sorted(pin.wanted[side])) for side in SIDES)
        yield NotInstalled(
            path=pin.path, package=pin.name, base=before, head=after, installed=head.version
        )


def _is_stale_copy(project: Project, pair: _Pair, path: PurePosixPath) -> bool:
    """Whether both sides have one and the same file in its place."""
    base, head = (pair[side].manifest for side in SIDES)
    tails = ("/".join(path.parts[start:]) for start in range(len(path.parts)))
    name = next((each for each in tails if each in head.files), None)
    if (
        not name
        or base.files.get(name) != head.files[name]
        or not ("/" in name or path.suffix == ".py")
    ):
        return False
    owners = [n for n, p in head.packages.items() if p.origin != "repository" and name in p.files]
    # It may be the copy of another file of that name.
    namesakes = (
        v
        for k, v in project.files["head"].items()
        if f"/{k}".endswith(f"/{name}") and k != str(path)
    )
    return all(_is_own(project, each) for each in owners) and head.files[name] not in set(namesakes)


def _is_unbuilt(project: Project, pair: _Pair, path: PurePosixPath) -> bool:
    """Whether it is code of a package that was not built from it."""
    own = {
        package_name(project.config.project): str(project.subdir),
        **project.own_packages["head"],
    }
    around = [name for name, folder in own.items() if path.is_relative_to(folder)]
    if not around or path.suffix not in (".py", *NATIVE):
        return False
    name = max(around, key=lambda each: len(PurePosixPath(own[each]).parts))
    top = path.relative_to(own[name]).parts[0]
    if pair["head"].checkout and own[name] in import_folders(project, "head"):
        return path.suffix != ".py" and top in ("src", *project.packages)
    base, head = (pair[side].manifest for side in SIDES)
    package = head.packages.get(name)
    if not package or package.is_editable or top not in ("src", *package.modules):
        return False
    is_same = all(base.files.get(each) == head.files.get(each) for each in package.files)
    if path.suffix == ".py":
        return is_same and bool(pair["head"].checkout)
    return is_same and (package.origin != "repository" or not _has_native_code(package))


def _has_native_code(package: Package) -> bool:
    return any(".so" in PurePosixPath(name).suffixes for name in package.files)


def _is_own(project: Project, name: str) -> bool:
    return name in project.own_packages["head"] or name == package_name(project.config.project)
