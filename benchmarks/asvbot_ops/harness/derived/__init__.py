"""Rows that nobody wrote: one for each operator in a framework's own registry."""
