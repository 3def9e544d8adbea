"""The app's side of panes: the user's terminal, the link to the host, and the pane widget."""
