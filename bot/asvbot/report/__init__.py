"""A report as a file, as Markdown, in the terminal and as a page."""
