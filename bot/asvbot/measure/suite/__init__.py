"""Takes launchers and a selection, and gives the cases, each with its target on each side."""
