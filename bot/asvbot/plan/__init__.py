"""Two installs and a case's traces, to whether the case ran anything that differs between them."""
