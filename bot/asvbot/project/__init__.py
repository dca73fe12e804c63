"""What is measured: the repository, its two commits, their checkouts and the suite."""
