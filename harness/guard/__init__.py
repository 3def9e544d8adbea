"""The guard: whether an agent's shell command may run unasked.

The hook starts before every command, so what it imports uses only light standard modules.
"""
