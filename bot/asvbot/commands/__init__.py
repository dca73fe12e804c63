"""One module for each command: takes its options, and gives what the command line shows."""
