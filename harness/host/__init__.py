"""The pane host: a daemon that holds a PTY and an emulator per pane."""
