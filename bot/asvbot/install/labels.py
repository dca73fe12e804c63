"""Names two sides by what differs in their conditions, as they were installed."""

import re
from collections.abc import Iterator, Mapping

from asvbot.install.environments import Install
from asvbot.install.side import Side, Sides
from asvbot.model import SIDES, SideName


def labels_of(sides: Sides, installs: Mapping[SideName, Install]) -> dict[SideName, str]:
    """Where nothing differs, they have all that was asked for."""
    base, head = (list(_traits(sides, sides[name], installs[name])) for name in SIDES)
    both = list(zip(base, head, strict=True))
    found = [(ours[0], theirs[0]) for ours, theirs in both if ours[0] != theirs[0]]
    # Such as two builds of one version.
    found = found or [(ours[1], theirs[1]) for ours, theirs in both if ours[1] != theirs[1]]
    found = found or [(ours[0], theirs[0]) for ours, theirs in both]
    return {name: ", ".join(each[at] for each in found) for at, name in enumerate(SIDES)}


def _traits(sides: Sides, side: Side, install: Install) -> Iterator[tuple[str, str]]:
    """What it has, and the same with the source of a build."""
    conditions, own = [each.condition for each in sides.values()], side.condition
    versions = {name: each.version for name, each in install.manifest.packages.items()}
    if sides["base"].commit != sides["head"].commit:
        yield (side.commit[:8],) * 2
    if any(each.python for each in conditions):
        is_version = re.fullmatch(r"[\d.]+t?", own.python)
        series = re.sub(r"\.\d+(t?)$", r"\1", versions["python"])
        label = f"Python {own.python if is_version else series}"
        yield label, own.python if "/" in own.python else label
    for name in dict.fromkeys(name for each in conditions for name in each.requirements):
        label = f"{name} {versions[name]}" if name in versions else f"no {name}"
        yield label, text if "@" in (text := own.requirements.get(name, "")) else label
    for name in dict.fromkeys(name for each in conditions for name in each.variables):
        value = install.environ.get(name)
        yield (f"no {name}" if value is None else f"{name}={value}",) * 2
