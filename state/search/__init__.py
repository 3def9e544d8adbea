"""A disposable index of sessions, plans and tasks, in SQLite with FTS5."""
