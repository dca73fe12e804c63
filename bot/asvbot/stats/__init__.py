"""From samples to verdicts, in pure functions. docs/method.md explains the method."""
