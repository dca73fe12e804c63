"""asvbot with no server: the steps of action.yml, and the files that set it up."""
