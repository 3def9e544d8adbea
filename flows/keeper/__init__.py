"""The keeper: what must go on while no workspace is open.

It follows the host's events and holds no state outside the records, so it can be killed and
restarted at any moment.
"""
