"""Runs public projects' own asv suites, unedited, beside asv."""
