"""Drawing an emulator's screen as a PNG, cell by cell. Needs the DejaVu fonts."""

from functools import cache

from PIL import Image, ImageDraw, ImageFont
from pyghostty import ffi, lib
from rich.cells import cell_len
from rich.color import Color

FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, MARGIN = 15, 9, 18, 10
NAMED = [
    "2e3440",
    "e06c75",
    "7fb069",
    "d9a441",
    "5c9ded",
    "c678dd",
    "4fb6c2",
    "c8ccd4",
    "6b7280",
    "ff7b86",
    "a3d98a",
    "f0c674",
    "7db8ff",
    "de9bf0",
    "6fd6e2",
    "ffffff",
]


def save_picture(emulator, colours, path):
    cols, rows = emulator.size
    size = (cols * CELL_WIDTH + 2 * MARGIN, rows * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, colours[1])
    draw = ImageDraw.Draw(image)
    cells = [
        (MARGIN + x * CELL_WIDTH, MARGIN + y * CELL_HEIGHT, _text(emulator, x, y), style)
        for y in range(rows)
        for x in range(cols)
        for style in [emulator.style(x, y)]
    ]
    for left, top, _, style in cells:
        box = (left, top, left + CELL_WIDTH - 1, top + CELL_HEIGHT - 1)
        draw.rectangle(box, _ink_and_paper(style, colours)[1])
    for left, top, text, style in cells:
        ink = _ink_and_paper(style, colours)[0]
        if text.strip() and (font := _font(text, style["bold"])):
            draw.text((left, top + 14), text, ink, font, anchor="ls")
        if style["underline"]:
            draw.line((left, top + 16, left + CELL_WIDTH, top + 16), ink)
    image.save(path, optimize=True)


def _text(emulator, x, y):
    points, count = ffi.new("uint32_t[32]"), ffi.new("size_t*")
    lib.ghostty_grid_ref_graphemes(emulator.ref(x, y), points, 32, count)
    return "".join(map(chr, points[0 : count[0]]))


def _ink_and_paper(style, colours):
    ink, paper = _rgb(style["fg"]) or colours[0], _rgb(style["bg"]) or colours[1]
    if style["inverse"]:
        ink, paper = paper, ink
    if style["faint"]:
        ink = tuple((a * 3 + b * 2) // 5 for a, b in zip(ink, paper, strict=True))
    return ink, paper


def _rgb(colour):
    if colour is None:
        return None
    kind, value = colour
    if kind == "rgb":
        return value
    if value < len(NAMED):
        return tuple(bytes.fromhex(NAMED[value]))
    return tuple(Color.from_ansi(value).get_truecolor())


@cache
def _font(text, bold):
    if cell_len(text) > 1:
        return ImageFont.truetype("NotoSansCJK-Regular.ttc", FONT_SIZE + 1)
    mono = ImageFont.truetype(f"DejaVuSansMono{'-Bold' if bold else ''}.ttf", FONT_SIZE)
    fonts = (mono, ImageFont.truetype("DejaVuSans.ttf", FONT_SIZE - 1))
    missing = "\U0010fffd"
    return next((f for f in fonts if bytes(f.getmask(text)) != bytes(f.getmask(missing))), None)
