"""Finds the commits that slowed a case, going into merges."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from asvbot.errors import UsageError
from asvbot.explain.steps import LEAST_SHARE, steps
from asvbot.git import Repository
from asvbot.model import Culprit

_MOST_CULPRITS = 3
# With less of the slowdown than this, a quick search may have passed over a part.
_EXPLAINED = 0.72
# With less, one commit is named only if it has been timed against its parent.
_BEYOND_NOISE = 0.4


@dataclass(frozen=True)
class Bisection:
    git: Repository
    # The part of the slowdown that the second commit has over the first, if that can be told.
    # If the third argument is true, it may be rough.
    share: Callable[[str, str, bool], float | None]
    is_quick: bool = True

    def culprits(self, base: str, head: str) -> list[Culprit]:
        """The largest first. With none to be found, it is the whole range."""
        found = sorted(self._on_branch(head, [base], 1.0), key=lambda each: -(each.share or 0))
        if self.is_quick and sum(each.share or 0 for each in found) < _EXPLAINED:
            return replace(self, is_quick=False).culprits(base, head)
        found = found[:_MOST_CULPRITS] or [self._culprit(base, head, 1.0)]
        total = max(1.0, sum(each.share or 0 for each in found))
        return [each.model_copy(update={"share": (each.share or 0) / total}) for each in found]

    def _on_branch(self, tip: str, upstream: Sequence[str], share: float) -> Iterator[Culprit]:
        """Along first parents, through the commits that `upstream` lacks."""
        own = self.git.first_parents(tip, *(f"^{commit}" for commit in upstream))
        commits = [(self.git.parents(own[0]) or upstream)[0], *own]
        for step in steps(len(own), lambda at: self._added(commits[at], upstream), share):
            good, bad = commits[step.good], commits[step.bad]
            if step.is_range:
                yield from self._confirmed(good, bad, upstream, step.share)
            else:
                yield from self._in_commit(good, bad, upstream, step.share)

    def _in_commit(
        self, parent: str, commit: str, upstream: Sequence[str], share: float
    ) -> Iterator[Culprit]:
        merged, outer = self.git.parents(commit)[1:], [parent, *upstream]
        added = {tip: self._added(tip, outer) for tip in merged}
        inside = [
            culprit
            for tip, part in added.items()
            if part and part >= LEAST_SHARE
            for culprit in self._on_branch(tip, outer, part)
        ]
        if inside:
            yield from inside
            return
        if None in added.values():
            yield self._culprit(parent, commit, share)
            return
        for culprit in self._confirmed(parent, commit, upstream, share):
            yield culprit.model_copy(update={"commits": 1, "only_merged": bool(merged)})

    def _confirmed(
        self, good: str, bad: str, upstream: Sequence[str], share: float
    ) -> Iterator[Culprit]:
        """The steps so far were differences of noisy figures, so now the two meet directly."""
        # Not across a merge of upstream, which brings what that has gained or lost meanwhile.
        is_fair = self._fork(good, upstream) == self._fork(bad, upstream)
        direct = self.share(good, bad, False) if is_fair else None
        if is_fair and direct is None and share < _BEYOND_NOISE and good in self.git.parents(bad):
            return
        if direct is None or direct >= LEAST_SHARE:
            yield self._culprit(good, bad, share if direct is None else direct)

    def _added(self, commit: str, upstream: Sequence[str]) -> float | None:
        """Over the latest commit of upstream that it has: an old branch lacks later changes."""
        fork = self._fork(commit, upstream)
        return (
            None
            if fork is None
            else 0.0
            if fork == commit
            else self.share(fork, commit, self.is_quick)
        )

    def _fork(self, commit: str, upstream: Sequence[str]) -> str | None:
        try:
            return self.git.merge_base(commit, *upstream)
        except UsageError:  # A history that was merged in from elsewhere.
            return None

    def _culprit(self, good: str, bad: str, share: float) -> Culprit:
        count = int(self.git.run("rev-list", "--count", f"{good}..{bad}", "--"))
        subject = self.git.run("log", "-1", "--format=%s", bad).strip().rpartition("\n")[2]
        return Culprit(good=good, bad=bad, commits=count, subject=subject, share=share)
