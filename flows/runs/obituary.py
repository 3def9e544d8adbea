"""What runs once a run's process has been killed, so that open workspaces show its alert."""

import sys

from flows.hosting import announce

if __name__ == "__main__":
    announce(sys.argv[1])
