"""Takes a side, and gives its installs, each with a manifest of its packages and files."""
