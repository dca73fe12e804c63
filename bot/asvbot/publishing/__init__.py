"""The one path from a result to a pull request: its comment, its check and its label."""
