"""Packages that differ between the sides only because they were installed at different times."""

from collections.abc import Mapping, Sequence

from asvbot.config.pyproject import package_name
from asvbot.install.locks import locked_versions
from asvbot.install.pins import changed_pins
from asvbot.install.requests import Built
from asvbot.model import SIDES, SideName
from asvbot.project.commits import Project

# By environment, a version for each package.
Preferences = Mapping[str, Mapping[str, str]]


def needs_new_start(pair: Mapping[SideName, Built]) -> bool:
    """pip cannot put back Python, a conda package or a branch of some repository."""
    manifests = [pair[name].manifest for name in SIDES]
    origins = {
        each.packages[name].origin
        for name in manifests[0].changes_to(manifests[1], ())
        for each in manifests
        if name in each.packages
    }
    is_pixis = any(built.lock.endswith("pixi.lock") for built in pair.values())
    return bool(origins & {"system", "url"}) and not is_pixis


def preferences(project: Project, pairs: Sequence[Mapping[SideName, Built]]) -> Preferences:
    """Base's versions, of the packages that head has otherwise and is not known to insist on."""
    found: dict[str, dict[str, str]] = {}
    for pair in (each for each in pairs if each["head"].installed):
        base, head = (pair[name].manifest for name in SIDES)
        own = {*project.own_packages["head"], package_name(project.config.project)}
        versions = {
            name: before
            for name, (before, after) in base.changes_to(head, own).items()
            if before and after
            if base.packages[name].origin == head.packages[name].origin == "index"
        }
        if versions and (lock := pair["head"].lock):
            text = project.repository.read(project.head.commit, lock) or ""
            versions = {
                n: versions[n] for n in versions.keys() - locked_versions(lock, text).keys()
            }
        for pin in changed_pins(project) if versions else ():
            before, after = versions.get(pin.name), head.packages.get(pin.name)
            if before and after and pin.allows("head", after.version) > pin.allows("head", before):
                del versions[pin.name]
        found |= {pair["head"].entry.name: versions} if versions else {}
    return found


def were_tried(wanted: Preferences, tried: Preferences) -> bool:
    return all(each.items() <= tried.get(name, {}).items() for name, each in wanted.items())
