"""Measures selection from the diff, and bisection, on commits whose true changes are known."""
