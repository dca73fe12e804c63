"""What counts as worse for each case: its threshold, and which way is up."""

import re
from dataclasses import dataclass

from asvbot.config.asv_config import AsvConfig
from asvbot.config.settings import Settings

# asv allows a threshold of 0, but no measurement could then ever end as unchanged.
_FINEST_THRESHOLD = 0.001
_RATE = re.compile(
    r"(/|\bper[ _-]?)\s*(s|ms|sec|secs|second|min|minute|h|hour)$"
    r"|(flops|[kmg]?bps|fps|qps|iops|hz)$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Criteria:
    settings: Settings
    config: AsvConfig
    default_percent: float | None = None

    def threshold(self, label: str) -> float:
        """As a fraction. Of several matches the largest wins, as in asv."""
        ours = [v / 100 for key, v in self.settings.thresholds.items() if key.search(label)]
        # asv matches from the start of the name, followed by "@branch" when it has branches.
        names = [label, *(f"{label}@{branch}" for branch in self.config.branches if branch)]
        asvs = [
            max(value, _FINEST_THRESHOLD)
            for key, value in self.config.regressions_thresholds.items()
            if any(key.match(name) for name in names)
        ]
        return max(ours or asvs or [(self.default_percent or self.settings.threshold) / 100])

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
