"""Messages on a stream: four bytes of length, then the body."""

from state.errors import WipdeckError

MAX_MESSAGE_BYTES = 256 << 20

# `attach` speaks a protocol of its own, which spares its start-up any library. The first byte of a
# body is its kind, and fields are parted by NULs.
ATTACH = b"attach 1\0"  # pane, folder, columns, rows, SSH agent; in place of a Hello
KEYS, SIZE, PREFIXES = b"k", b"s", b"p"  # from the client
OUTPUT, RESTORE, END = b"o", b"r", b"e"  # from the host


def framed(body: bytes) -> bytes:
    return len(body).to_bytes(4) + body


class Unpacker:
    """Cuts a stream into messages."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> list[bytearray]:
        buffer, messages = self._buffer, []
        buffer += data
        while len(buffer) >= 4:
            end = 4 + int.from_bytes(buffer[:4])
            if end > MAX_MESSAGE_BYTES:
                raise WipdeckError(f"a message is over the limit of {MAX_MESSAGE_BYTES >> 20} MB")
            if len(buffer) < end:
                break
            messages.append(buffer[4:end])
            del buffer[:end]
        return messages
