"""Takes cases, a sampler and a deadline, and gives verdicts. Only this adds to the `Evidence`."""
