"""What counts as worse for each case: its threshold, and which way is up."""

import re
from dataclasses import dataclass

from asvbot.config.settings import Settings
from asvbot.config.suite_config import SuiteConfig

# asv allows a threshold of 0, but no measurement could then ever end as unchanged.
_FINEST_THRESHOLD = 0.001
_RATE = re.compile(
    r"(/|\bper[ _-]?)\s*(s|ms|sec|secs|second|min|minute|h|hour)$"
    r"|(flops|[kmg]?bps|fps|qps|iops|hz)$",
    re.IGNORECASE,
)


def threshold_of(
    label: str, settings: Settings, asv_threshold: float | None, percent: float | None = None
) -> float:
    """As a fraction. Of several matches the largest wins, as in asv."""
    ours = [value / 100 for key, value in settings.thresholds.items() if key.search(label)]
    return max(ours, default=asv_threshold or (percent or settings.threshold) / 100)


@dataclass(frozen=True)
class Criteria:
    settings: Settings
    config: SuiteConfig
    default_percent: float | None = None

    def threshold(self, label: str) -> float:
        return threshold_of(label, self.settings, self.asv_threshold(label), self.default_percent)

    def asv_threshold(self, label: str) -> float | None:
        # asv matches from the start of the name, followed by "@branch" when it has branches.
        names = [label, *(f"{label}@{branch}" for branch in self.config.branches if branch)]
        matching = (
            max(value, _FINEST_THRESHOLD)
            for key, value in self.config.regressions_thresholds.items()
            if any(key.match(name) for name in names)
        )
        return max(matching, default=None)

    def higher_is_better(self, label: str, unit: str, declared: bool | None) -> bool:
        """For tracked values. Time and memory are always better lower."""
        for key, value in self.settings.higher_is_better.items():
            if key.search(label):
                return value
        if declared is not None:
            return declared
        if unit == "unit":  # asv's default
            return "throughput" in label.partition("(")[0].lower()
        return bool(_RATE.search(unit.strip()))
