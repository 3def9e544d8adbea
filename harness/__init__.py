"""What runs: one adapter per harness, and the pane host."""
