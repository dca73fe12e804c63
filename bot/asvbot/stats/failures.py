"""Whether a case that fails only now and then does so because of head."""

from asvbot.stats.sequential import FALSE_ALARM_RATE, binomial_tail

_LIKELY = 0.05


def blames_head(on_head_only: int, on_base_only: int) -> bool:
    """The sign test, on the pairs in which one side failed. Seven to none is the least."""
    return _chance(on_head_only, on_base_only) <= FALSE_ALARM_RATE


def is_as_on_base(on_head_only: int, on_base_only: int) -> bool:
    return _chance(on_head_only, on_base_only) > _LIKELY


def pairs_to_tell(on_head_only: int, on_base_only: int) -> int:
    """The measured pairs by which head would have failed again, if it does so often."""
    lead = on_head_only - on_base_only
    return 0 if lead <= 0 or blames_head(on_head_only, on_base_only) else 4 + 8 * lead


def _chance(on_head_only: int, on_base_only: int) -> float:
    return binomial_tail(on_head_only, on_head_only + on_base_only, 0.5)
