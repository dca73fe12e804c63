"""Takes orders for a round, and gives a `Visit` for each: what one pair of processes measured."""
