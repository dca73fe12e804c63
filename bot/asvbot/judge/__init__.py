"""From results to one decision, in pure functions. `decision.py` is the way in."""
