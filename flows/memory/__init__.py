"""The project's memory: recalling earlier work, and proposing what to keep from it."""
