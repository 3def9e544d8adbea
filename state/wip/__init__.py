"""The `.wip/` folder, in the format that the `opencode-workflow` plugin reads and writes."""
