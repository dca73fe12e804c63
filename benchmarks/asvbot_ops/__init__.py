"""The operator catalogue: an ordinary asv suite, with one module for each family of operators."""
