"""Rows that nobody wrote: one for each operator in MXNet's registry, from its signature."""
