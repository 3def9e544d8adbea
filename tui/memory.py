"""What keeps a workspace that stays open for weeks near the size that it starts with."""

import gc
from functools import cache, lru_cache
from typing import Any

from rich.segment import Segment
from textual.css.scalar import Scalar
from textual.geometry import Region
from textual.strip import Strip

# Closed dialogs and most drawn rows are cycles, which stay until the collector comes.
GC_THRESHOLDS = (10_000, 3, 2)
CACHE_ENTRIES = 512
_OLDEST = 2
_M_ARENA_MAX = -8


def shrink_caches() -> None:
    """These classes remember up to 16,384 results a method, of which a frame uses a few hundred."""
    for owner in (Region, Scalar, Segment, Strip):
        for name, member in list(vars(owner).items()):
            of_class = isinstance(member, classmethod)
            if hasattr(cached := member.__func__ if of_class else member, "cache_info"):
                smaller: Any = lru_cache(CACHE_ENTRIES)(cached.__wrapped__)
                setattr(owner, name, classmethod(smaller) if of_class else smaller)


def start_collecting() -> None:
    gc.freeze()  # what start-up made lasts, and looking through it again would delay a key
    gc.set_threshold(*GC_THRESHOLDS)
    gc.enable()


@cache
def keep_heap_small() -> None:
    """glibc gives threads up to eight heaps a core, and each stays as big as it ever was."""
    import ctypes

    def trim(phase: str, collection: dict[str, int]) -> None:
        if phase == "stop" and collection["generation"] == _OLDEST:
            libc.malloc_trim(0)

    if hasattr(libc := ctypes.PyDLL(None), "malloc_trim"):
        libc.mallopt(_M_ARENA_MAX, 1)
        gc.callbacks.append(trim)
