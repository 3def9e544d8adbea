import gc
import platform
import subprocess
import sys
import weakref

import pytest
from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip

from tests.support.snapshots import drive, make_app, press, settle
from tests.tui.scenery import busy_app
from tui.app import KEPT_FAULTS
from tui.leaks import unpin_drawings
from tui.memory import CACHE_ENTRIES, shrink_caches
from tui.terminal.cells import cells_of

OLD_GARBAGE = """
import gc, weakref
from tui.memory import start_collecting
class Cycle:
    def __init__(self):
        self.itself = self
gc.set_threshold(50_000)  # as the entry point leaves it
start_collecting()
dialog = Cycle()
gc.collect()
left = weakref.ref(dialog)
del dialog
rows = []
for _ in range(300):
    rows = [Cycle() for _ in range(1000)]
print(left() is None)
"""
THREADS_AT_ONCE = """
import ctypes, threading
from tui.memory import keep_heap_small
keep_heap_small()
together = threading.Barrier(4)
threads = [threading.Thread(target=lambda: (bytearray(9000), together.wait())) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
ctypes.CDLL(None).malloc_stats()
"""
FREED_PAGES = """
import gc
from tui.memory import keep_heap_small
def pages():
    return int(open("/proc/self/statm").read().split()[1])
keep_heap_small()
start = pages()
rows = [b"x" * (20_000 + number) for number in range(2000)]
full = pages()
del rows[:-1]  # the last holds the top of the heap
gc.collect()
print((pages() - start) / (full - start))
"""
on_glibc = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="tunes glibc's allocator")


def in_a_new_process(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


def test_garbage_that_had_grown_old_is_collected_soon():
    assert in_a_new_process(OLD_GARBAGE).stdout == "True\n"


@on_glibc
def test_freed_memory_goes_back_to_the_system():
    assert float(in_a_new_process(FREED_PAGES).stdout) < 0.5


@on_glibc
def test_threads_share_one_heap():
    assert in_a_new_process(THREADS_AT_ONCE).stderr.count("Arena ") == 1


def test_shrunk_caches_stay_small_and_give_the_same_answers():
    shrink_caches()
    for width in range(2, 2 * CACHE_ENTRIES):
        assert Region(0, 0, width, 1).union(Region(0, 1, 1, 1)) == Region(0, 0, width, 2)
        assert Segment("漢" * width).split_cells(2)[0].text == "漢"
        assert Strip.blank(width).text == " " * width
    for cached in (Region.union, Segment._split_cells, Strip.blank):
        assert cached.cache_info().currsize == CACHE_ENTRIES


def test_the_cells_of_a_border_are_one_string():
    assert len(set(map(id, cells_of("─" * 200)))) == 1


def test_a_fault_that_repeats_is_not_kept_each_time(sandbox):
    app = make_app()
    for number in range(3 * KEPT_FAULTS):
        app.explain(ValueError(number))
    assert len(app.faults) == KEPT_FAULTS


@pytest.mark.parametrize(
    "key", ["colon", "question_mark", "comma"], ids=["palette", "help", "form"]
)
def test_a_closed_dialog_is_freed_with_all_its_widgets(sandbox, key):
    unpin_drawings()
    app = busy_app()

    async def open_and_close(pilot):
        await press(pilot, "^", key)
        assert app.screen is not app.desk
        widgets = weakref.WeakSet(app.screen.walk_children(with_self=True))
        await press(pilot, "escape")
        return widgets

    async def script(pilot):
        # Textual may remember the first and the last.
        _, widgets, _ = [await open_and_close(pilot) for _ in range(3)]
        await settle(pilot, lambda: gc.collect() >= 0 and not widgets)

    drive(app, script, (80, 24))
