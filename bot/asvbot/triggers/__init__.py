"""When to run, and what to say about it. The Action and the service share all of this."""
