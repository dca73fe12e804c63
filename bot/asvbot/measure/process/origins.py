"""Where each side imports the project from. Two sides that time the same code always agree."""

from collections.abc import Mapping, Sequence

from asvbot.measure.process.interpreter import Site
from asvbot.measure.process.pair import ProcessPair
from asvbot.measure.process.worker.requests import FindImports
from asvbot.model import SIDES, SideName

_IF_EXISTING = (
    "An `existing` environment installs nothing, and finds the project only in the checkout's root "
    "or its src/. Use -E virtualenv, or point repo_subdir at the package's parent folder."
)


class Origins:
    """Of one environment."""

    def __init__(self, packages: Sequence[str]) -> None:
        self.packages = list(packages)
        self._files: dict[SideName, set[tuple[str, str]]] = {side: set() for side in SIDES}
        self._seen_in_checkout: set[SideName] = set()
        # The top-level names of all that either side has imported.
        self.modules: set[str] = set()
        self.with_gil_back: set[SideName] = set()
        self.submodules: dict[SideName, set[str]] = {side: set() for side in SIDES}

    def note(self, pair: ProcessPair, sites: Mapping[SideName, Site]) -> None:
        def request(side: SideName) -> FindImports:
            checkout = sites[side].build.checkout
            return FindImports(self.packages, str(checkout) if checkout else None)

        for side, imported in pair.ask_in_turn(request).items():
            # Each side has a copy of the suite's surroundings, and both are head's.
            tree, origin = str(sites[side].workspace.tree), str(sites[side].workspace.origin)
            self._files[side] |= {(n, f.replace(tree, origin)) for n, f in imported.files.items()}
            self.modules.update(imported.modules)
            self.submodules[side].update(imported.submodules)
            self.with_gil_back |= {side} if imported.has_gil_back else set()
            if imported.uses_checkout:
                self._seen_in_checkout.add(side)

    def doubt(self, sites: Mapping[SideName, Site]) -> str:
        """Why the sides may be timing the same code, going by the processes so far."""
        is_existing = any(site.build.checkout for site in sites.values())
        for name, file in sorted(self._files["base"] & self._files["head"]):
            advice = _IF_EXISTING if is_existing else "Check the config's install_command."
            return (
                f"Both sides import {name} from {file}, so they would time the same code. "
                f"If the suite or a .pth file puts that folder on sys.path, take it off. {advice}"
            )
        for side in SIDES:
            if sites[side].build.checkout and side not in self._seen_in_checkout:
                return (
                    f"No benchmark imported anything from {side}'s checkout: both sides would "
                    f"time the same code. {_IF_EXISTING}"
                )
        return ""
