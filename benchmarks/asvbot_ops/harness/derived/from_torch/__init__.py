"""One row for each operator in PyTorch's registry, from its schema."""
