"""What the areas share: result rows, timing, a probe for terminal programs, and the peers."""
