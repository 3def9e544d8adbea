"""Reusable widgets: data in, messages out, no I/O."""
