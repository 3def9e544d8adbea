"""What is stored: tasks, plans, session stores, git, records and config."""
