"""Everything that speaks to GitHub, and a local stand-in for it."""
