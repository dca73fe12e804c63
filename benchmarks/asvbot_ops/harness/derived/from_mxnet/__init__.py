"""One row for each operator in MXNet's registry, from its signature."""
