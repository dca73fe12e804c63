"""Takes two commits and a selection, and gives measured cases. `run.py` is the way in."""
