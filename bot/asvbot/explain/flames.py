"""Both sides' stacks as one tree, for a flame graph."""

from collections import defaultdict
from collections.abc import Mapping

from asvbot.explain.attribution import Pairs, Stack
from asvbot.model import SIDES, Frame, SideName

_MOST_FRAMES, _DEEPEST, _LEAST_SHARE = 300, 60, 0.003


def flames(pairs: Pairs, seconds: Mapping[SideName, float]) -> tuple[Frame, ...]:
    """Parent first. Each side's frames divide its `seconds`."""
    times: dict[Stack, dict[SideName, float]] = defaultdict(lambda: dict.fromkeys(SIDES, 0.0))
    for side in SIDES:
        whole = sum(sum(pair[side].times.values()) for pair in pairs)
        for stack, time in (item for pair in pairs for item in pair[side].times.items()):
            for depth in range(1, min(len(stack), _DEEPEST) + 1):
                times[stack[:depth]][side] += time / whole * seconds[side]
    wide = [s for s in times if max(times[s].values()) > _LEAST_SHARE * max(seconds.values())]
    kept = sorted(wide, key=lambda stack: (-max(times[stack].values()), len(stack)))[:_MOST_FRAMES]
    return tuple(
        Frame(
            name=stack[-1].name,
            path=stack[-1].path,
            depth=len(stack) - 1,
            base=times[stack]["base"],
            head=times[stack]["head"],
        )
        for stack in sorted(kept, key=lambda stack: [(each.name, each.path) for each in stack])
    )
