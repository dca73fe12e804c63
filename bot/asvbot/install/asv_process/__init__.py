"""Takes an order for one commit, and has asv build it. It is a process of its own, because asv
runs the config's plugins and hands on its whole environment."""
