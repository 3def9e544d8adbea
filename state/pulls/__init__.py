"""Pull requests on GitHub, and their branches on a remote.

Nothing here can merge or close one, overwrite a branch, or push to a default branch.
"""
