"""Takes two commits and a selection, and gives measured cases. `opening.py` is the way in."""
