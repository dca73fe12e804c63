"""A performance regression bot for asv suites. The command line is the public interface."""
