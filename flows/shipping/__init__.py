"""What tee-up and babysit share: a fixer in a worktree, and making its words fit to publish."""
