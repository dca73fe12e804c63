"""Remembers the working tree that `compare --uncommitted` measured last."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from asvbot.git import Repository
from asvbot.host import seals


@dataclass(frozen=True)
class Attempts:
    """Of one branch against one base."""

    # Our own copy, which holds the working tree's commits.
    repository: Repository
    branch: str
    base: str
    # Otherwise the last is forgotten, and its build may be used up.
    is_wanted: bool

    @cached_property
    def last(self) -> str:
        return (self.is_wanted and self.repository.find_commit(self._ref)) or ""

    def before(self, head: str) -> str:
        """The last, unless it has the same files as head or base."""
        if not self.last:
            return ""
        trees = [self.repository.object_id(f"{c}^{{tree}}") for c in (self.last, self.base, head)]
        return self.last if trees[0] and trees[0] not in trees[1:] else ""

    def record(self, head: str) -> None:
        with seals.kept(self.repository.path):
            self.repository.run("update-ref", self._ref, head)

    @property
    def _ref(self) -> str:
        return f"refs/attempts/{hashlib.sha256(f'{self.branch} {self.base}'.encode()).hexdigest()}"
