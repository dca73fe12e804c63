"""Measures asvbot's verdicts beside `asv continuous`, on commits whose true changes are known."""
