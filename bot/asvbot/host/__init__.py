"""This machine: its cache, logs, cards, tools and sandbox, and the variables of a child process."""
