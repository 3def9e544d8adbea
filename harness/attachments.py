"""The files that a headless call can show to a model."""

from pathlib import Path

from state.errors import WipdeckError

MAX_BYTES = 32 << 20
PDF = "application/pdf"
_MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".pdf": PDF,
}


def media_type(path: str) -> str:
    return _MEDIA_TYPES[Path(path).suffix.lower()]


def checked_attachment(path: Path) -> str:
    if path.suffix.lower() not in _MEDIA_TYPES:
        raise WipdeckError(f"{path} cannot be attached; give one of {', '.join(_MEDIA_TYPES)}")
    if not path.is_file():
        raise WipdeckError(f"{path} cannot be attached: there is no such file")
    if path.stat().st_size > MAX_BYTES:
        raise WipdeckError(f"{path} is over the limit of {MAX_BYTES >> 20} MB for an attachment")
    return str(path)
