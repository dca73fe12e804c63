"""Takes cases, calls each one untimed, and gives its kernels and whether its output is right."""
