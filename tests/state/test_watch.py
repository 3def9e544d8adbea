import queue
import threading

from state.watch import follow


def test_a_folder_that_appears_later_is_followed(sandbox):
    folder = sandbox.project / "a" / "b"
    bursts, stop = queue.Queue(), threading.Event()
    thread = threading.Thread(target=follow, args=(lambda: [folder], bursts.put, stop))
    thread.start()
    try:
        assert bursts.get(timeout=10) == set()
        folder.mkdir(parents=True)
        while bursts.get(timeout=10):
            pass
        (folder / "new.md").write_text("x")
        while (burst := bursts.get(timeout=10)) == set():
            (folder / "new.md").write_text("x")
        assert folder / "new.md" in burst
    finally:
        stop.set()
        thread.join()
