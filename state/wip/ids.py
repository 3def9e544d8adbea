"""Ids for new tasks."""

import re
import unicodedata
import zlib

MAX_ID_LENGTH = 60

# Latin letters that Unicode does not decompose.
_SPELLED_OUT = str.maketrans(
    {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"}
)


def published_id(text: str) -> str:
    """The plugin's rule. It gives nothing for text without ASCII letters or digits."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def id_for_title(title: str) -> str:
    """An id that the plugin's rule leaves alone, for a title in any script.

    Accents are dropped. Where more is lost, a checksum keeps different titles apart.
    """
    letters = unicodedata.normalize("NFKD", title.casefold().translate(_SPELLED_OUT))
    plain = "".join(char for char in letters if not unicodedata.combining(char))
    slug = published_id(plain)
    foreign = any(not char.isascii() and (char.isalnum() or not slug) for char in plain)
    if not foreign and len(slug) <= MAX_ID_LENGTH:
        return slug
    checksum = f"{zlib.crc32(letters.encode(errors='replace')):08x}"[:6]
    room = MAX_ID_LENGTH - len(checksum)
    stem = slug if len(slug) < room else slug[:room].rpartition("-")[0]
    return f"{stem or 'task'}-{checksum}"
