"""Where each side imports the project from. Two sides that time the same code always agree."""

from collections.abc import Mapping, Sequence

from asvbot.errors import AsvbotError
from asvbot.measure.process.interpreter import Site
from asvbot.measure.process.pair import ProcessPair
from asvbot.measure.process.worker.messages import FindImports
from asvbot.model import SIDES, Side


class Origins:
    """Of one environment."""

    def __init__(self, packages: Sequence[str]) -> None:
        self.packages = list(packages)
        self._files: dict[Side, set[tuple[str, str]]] = {side: set() for side in SIDES}
        self._seen_in_checkout: set[Side] = set()

    def note(self, pair: ProcessPair, sites: Mapping[Side, Site]) -> None:
        def request(side: Side) -> FindImports:
            checkout = sites[side].build.checkout
            return FindImports(self.packages, str(checkout) if checkout else None)

        for side, imported in pair.ask_in_turn(request).items():
            # Each side has a copy of the suite's surroundings, and both are head's.
            tree, origin = str(sites[side].workspace.tree), str(sites[side].workspace.origin)
            self._files[side] |= {(n, f.replace(tree, origin)) for n, f in imported.files.items()}
            if imported.uses_checkout:
                self._seen_in_checkout.add(side)

    def require_own_builds(self, sites: Mapping[Side, Site]) -> None:
        for name, file in sorted(self._files["base"] & self._files["head"]):
            raise AsvbotError(
                f"Both sides import {name} from {file}, so they would time the same code. "
                "Take that folder off sys.path, and check the config's install_command."
            )
        for side in SIDES:
            if sites[side].build.checkout and side not in self._seen_in_checkout:
                raise AsvbotError(
                    "asv cannot install commits into an `existing` environment, and no benchmark "
                    f"imported anything from {side}'s checkout: both sides would time the same "
                    "code. Use another environment_type, or point repo_subdir at the package's "
                    "parent folder."
                )
