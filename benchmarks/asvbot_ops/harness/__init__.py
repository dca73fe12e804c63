"""Turns rows of operators into asv benchmarks, one case for each backend."""
