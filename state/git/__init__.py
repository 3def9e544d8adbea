"""Repositories, read without locks and changed only when the user asks."""
