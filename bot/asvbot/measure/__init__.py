"""From two commits to samples: environments, worker processes and their schedule."""
