import gc
import weakref

from textual._styles_cache import StylesCache
from textual.app import App
from textual.color import Color

from tui.dialogs.fields import TextBox
from tui.leaks import sweep_toast_holders, unpin_drawings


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


def test_a_cleared_toast_leaves_no_holder():
    async def clear_and_sweep(pilot):
        app = pilot.app
        for text in ("cleared", "kept"):
            app.clear_notifications()
            app.notify(text, timeout=600)
            while [each._notification.message for each in app.screen.query("Toast")] != [text]:
                await pilot.pause()
        sweep_toast_holders(app)
        while len(app.screen.query("ToastHolder")) > 1:
            await pilot.pause()
        app.exit(len(app.screen.query("Toast")))

    assert App().run(headless=True, auto_pilot=clear_and_sweep) == 1
