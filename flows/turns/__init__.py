"""Snapshots at the boundaries of each turn, which say who changed what."""

from flows.turns.boundaries import close_turn, open_turn

__all__ = ["close_turn", "open_turn"]
