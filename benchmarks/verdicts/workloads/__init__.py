"""The suite that both tools run. Each case does 100 units of work, and more where head says so."""
