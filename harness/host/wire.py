"""The encoders and decoders that both ends share."""

import os
from functools import reduce
from operator import or_
from typing import Any, get_args

from msgspec import msgpack

from harness.host.framing import framed
from harness.host.protocol import VERSION, Event, Hello, Reply, Request, Result
from state.errors import WipdeckError


def pack(message: object) -> bytes:
    return framed(msgpack.encode(message))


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
