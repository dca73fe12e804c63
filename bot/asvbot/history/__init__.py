"""Results kept in asv's own format."""
