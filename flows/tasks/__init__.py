"""The task lifecycle: gates, steps and checks, the same for every harness."""
