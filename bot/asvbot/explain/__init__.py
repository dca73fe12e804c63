"""Takes confirmed slowdowns, and gives their function and commit. It changes no verdict."""
