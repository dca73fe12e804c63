"""This machine's files and secrets: what is kept safe from a kill, a full disk or a log."""
