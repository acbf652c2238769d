"""The serial protocol that every board speaks, at 8N1. The host asks, then waits for the reply.

    request   REQUEST  command  payload  crc
    reply     REPLY    command  u16  u32  u32  crc

| command  | the request's payload   | the reply's three fields              |
|----------|-------------------------|---------------------------------------|
| IDENTIFY | none                    | features, checksum, ticks in a second |
| PREDICT  | one int8 code a feature | class index, score, ticks taken       |

Numbers are big-endian. The CRC is CRC-16/IBM-3740 (CCITT-FALSE) of the bytes between the first
and itself, so a receiver that runs it through the CRC's own two bytes ends on zero.

A board skips bytes until REQUEST. It takes any command but PREDICT to have no payload. After the
CRC it replies, with the command REJECTED and any fields if the CRC is wrong or the command unknown.
It may lose bytes that arrive before its reply has ended. It needs no timer: the host completes an
abandoned request with zeros.
"""

import binascii
import struct
from typing import NamedTuple

BAUD = 115_200
REQUEST, REPLY = 0xA5, 0x5A
IDENTIFY, PREDICT, REJECTED = 0x49, 0x50, 0x45
CRC_POLYNOMIAL, CRC_START = 0x1021, 0xFFFF

_FIELDS = struct.Struct(">HII")
REPLY_BYTES = 2 + _FIELDS.size + 2


class Reply(NamedTuple):
    command: int
    fields: tuple[int, ...]


def _frame(first: int, command: int, payload: bytes) -> bytes:
    body = bytes([command]) + payload
    return bytes([first]) + body + binascii.crc_hqx(body, CRC_START).to_bytes(2, "big")


def request(command: int, payload: bytes = b"") -> bytes:
    return _frame(REQUEST, command, payload)


def reply(command: int, *fields: int) -> bytes:
    return _frame(REPLY, command, _FIELDS.pack(*fields))


def parse_reply(frame: bytes) -> Reply | None:
    """The reply that `frame` holds, or None if it is short or damaged."""
    if len(frame) != REPLY_BYTES or frame[0] != REPLY or binascii.crc_hqx(frame[1:], CRC_START):
        return None
    return Reply(frame[1], _FIELDS.unpack(frame[2:-2]))
