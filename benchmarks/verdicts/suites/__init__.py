"""The modules that both tools run. A case does 100 units of work, and more where head says so."""
