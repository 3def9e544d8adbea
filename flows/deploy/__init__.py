"""Keeping one folder of rules, roles, commands, skills and tools in each harness's own config."""
