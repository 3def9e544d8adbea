"""The programs that wipdeck is measured beside, as `scripts/install-peers` leaves them."""

import shutil
from pathlib import Path

PEERS = Path(__file__).parents[2] / ".peers"


def peer(name: str) -> str:
    found = shutil.which(name, path=f"{PEERS}/bin:{PEERS}/python/bin") or shutil.which(name)
    if found is None:
        raise FileNotFoundError(f"{name} is missing: run scripts/install-peers")
    return found
