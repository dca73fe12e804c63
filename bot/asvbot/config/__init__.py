"""Reading and checking asv's config and our own settings."""
