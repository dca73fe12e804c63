"""Takes cases, a sampler and a deadline, and gives verdicts. Only this writes a `CaseState`."""
