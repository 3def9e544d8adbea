"""Issue trackers behind one interface: Markdown tickets, dex, Beads and GitHub Issues."""
