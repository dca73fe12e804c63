"""Takes a project and two commits, and gives each side its builds and its copy of the suite."""
