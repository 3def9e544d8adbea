"""Read-only readers for the session stores of the harnesses."""
