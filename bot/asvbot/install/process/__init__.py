"""Installs one side. It is a process of its own, which can be confined, because it runs the
project's build and the config's plugins."""
