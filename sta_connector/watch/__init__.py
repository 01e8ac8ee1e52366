"""The conditions that need a person, each kept in step with its alerts."""
