"""Framing, and the decoders that both ends share."""

import os
from functools import reduce
from operator import or_
from typing import Any, get_args

from msgspec import msgpack

from harness.host.protocol import VERSION, Event, Hello, Reply, Request, Result
from state.errors import WipdeckError

MAX_MESSAGE_BYTES = 256 << 20


def pack(message: object) -> bytes:
    body = msgpack.encode(message)
    return len(body).to_bytes(4) + body


def hello() -> bytes:
    return pack(Hello(VERSION, os.getsid(0), os.getpid()))


def any_of(*kinds: type) -> msgpack.Decoder[Any]:
    return msgpack.Decoder(reduce(or_, kinds))


def host_decoder() -> msgpack.Decoder[Event | Reply]:
    return any_of(Reply, *Event.__subclasses__())


def result_of(request: Request[Result], reply: Reply) -> Result:
    if reply.error:
        raise WipdeckError(reply.error)
    (kind,) = get_args(type(request).__orig_bases__[0])  # type: ignore[attr-defined]
    result: Result = msgpack.decode(reply.value, type=kind)
    return result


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
