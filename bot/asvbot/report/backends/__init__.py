"""One commit's backends, side by side: what `asvbot backends` prints and writes."""
