"""Of the packages that a commit moves, finds the one that did it. Nothing is installed."""

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from asvbot.explain.shares import shares
from asvbot.explain.steps import steps
from asvbot.measure.opening import OpenSuite
from asvbot.model import Case

Versions = tuple[str | None, str | None]


def packages_at_fault(case: Case, suite: OpenSuite, share: float) -> Mapping[str, Versions]:
    """Gives base ever more of head's packages. The last step is the project's own code."""
    changes = {e.name: e.package_changes for e in suite.installs.environments}.get(
        case.environment, {}
    )
    # New ones first, since the others may need them.
    names = sorted((n for n in changes if changes[n][1]), key=lambda n: changes[n][0] is not None)
    found = steps(len(names) + 1, lambda count: _share_with(names[:count], case, suite), share)
    at_fault = (names[s.bad - 1] for s in found if not s.is_range and s.bad <= len(names))
    return {name: changes[name] for name in at_fault}


def _share_with(names: Sequence[str], case: Case, suite: OpenSuite) -> float | None:
    sites = suite.runner.launchers.sites[case.environment]
    base, head = sites["base"].build, sites["head"].build
    with tempfile.TemporaryDirectory(dir=sites["base"].workspace.folder.parent) as folder:
        files = [file for name in names for file in head.manifest.packages[name].files]
        _link(map(PurePosixPath, files), Path(head.site_packages), Path(folder))
        path = os.pathsep.join(filter(None, [folder, base.environ.get("PYTHONPATH")]))
        readable = base.confined_to and (*base.confined_to, *(head.confined_to or ()), Path(folder))
        mixed = replace(base, environ={**base.environ, "PYTHONPATH": path}, confined_to=readable)
        both = {
            **sites,
            "head": replace(sites["base"], build=mixed, workspace=sites["head"].workspace),
        }
        runner = suite.runner.at({case.environment: both})
        return shares(runner, suite.selection.candidates, [case]).get(case.id)


def _link(listed: Iterable[PurePosixPath], site_packages: Path, folder: Path) -> None:
    """File by file, since packages may share a folder."""
    files = [file for file in listed if not file.is_absolute() and ".." not in file.parts]
    # Every folder first, so that no link is made through another.
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
    for file in files:
        with suppress(FileExistsError):
            (folder / file).symlink_to(site_packages / file)
