import gc
import weakref

from textual._styles_cache import StylesCache
from textual.app import App
from textual.color import Color

from tui.dialogs.fields import TextBox
from tui.leaks import unpin_drawings


def test_what_a_widget_drew_goes_with_it():
    unpin_drawings()
    cache = StylesCache()
    assert cache.get_inner_outer(Color(0, 0, 0), Color(1, 2, 3))[0].background == Color(1, 2, 3)
    left = weakref.ref(cache)
    del cache
    gc.collect()
    assert left() is None


def test_a_text_box_that_is_gone_no_longer_watches_the_app():
    async def mount_and_remove(pilot):
        await pilot.app.mount(box := TextBox())
        watchers = getattr(pilot.app, "__watchers")["theme"]
        before = box in dict(watchers)
        await box.remove()
        pilot.app.exit((before, box in dict(watchers)))

    assert App().run(headless=True, auto_pilot=mount_and_remove) == (True, False)
