"""How long asvbot takes to answer, and whether it is still right."""
