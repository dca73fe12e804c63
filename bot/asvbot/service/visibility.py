"""Which repositories anyone may read. One can turn private at any time."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from asvbot.errors import AsvbotError
from asvbot.github.client import Access
from asvbot.github.repository import is_public

# Or strangers could spend the token's requests.
_SECONDS_BELIEVED = 60


@dataclass(frozen=True)
class Visibility:
    access: Callable[[str], Access]
    patience: float
    _known: dict[str, tuple[float, bool]] = field(default_factory=dict)

    def is_public(self, repo: str) -> bool:
        """False where GitHub does not say."""
        until, answer = self._known.get(repo, (0.0, False))
        if time.monotonic() >= until:
            try:
                answer = is_public(self.access(repo), repo)
            except AsvbotError:
                answer = False
            self._known[repo] = time.monotonic() + _SECONDS_BELIEVED * self.patience, answer
        return answer
