"""Takes builds and a case's targets, and gives a pair of processes that have run no other case."""
