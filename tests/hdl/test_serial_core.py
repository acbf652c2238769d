import numpy as np
import pytest
from models import random_model

from edgegg.boards import protocol
from edgegg.hdl import Design, SerialCore
from edgegg.hdl.simulate import simulate
from tests.hdl.driving import codes_for, expected, run

CYCLES_A_BIT = 16
CLOCK_HZ = CYCLES_A_BIT * protocol.BAUD


def levels(data):
    return [level for byte in data for level in (0, *(byte >> bit & 1 for bit in range(8)), 1)]


def replies(design, waveforms, speed=1.0):
    """What follows each list of levels on rx, which a host plays at `speed` times the baud rate."""
    serial, found = SerialCore(design, clock_hz=CLOCK_HZ), []
    heard = bytearray()

    async def talk(context, _):
        for waveform in waveforms:
            for cycle in range(int(len(waveform) * CYCLES_A_BIT / speed)):
                context.set(serial.rx, waveform[int(cycle * speed / CYCLES_A_BIT)])
                await context.tick()
            await context.tick().repeat(design.cycles + 11 * CYCLES_A_BIT * protocol.REPLY_BYTES)
            found.append(protocol.parse_reply(bytes(heard)) or bytes(heard))
            heard.clear()

    async def listen(context, _):
        while True:
            await context.negedge(serial.tx)
            samples = []
            for wait in [CYCLES_A_BIT // 2] + 9 * [CYCLES_A_BIT]:
                await context.tick().repeat(wait)
                samples.append(context.get(serial.tx))
            assert (samples[0], samples[9]) == (0, 1)
            heard.append(sum(level << bit for bit, level in enumerate(samples[1:9])))

    run(serial, talk, listen)
    return found


def predict(codes):
    return protocol.request(protocol.PREDICT, codes.tobytes())


@pytest.mark.parametrize(
    ("rule", "shape", "speed"),
    [
        ("nearest", {"features": 1}, 1.03),
        ("hyperplane", {"projected_to": 2}, 0.97),
        ("chip", {"vertices": 30, "edges": 250}, 1.0),  # outlasts the request's CRC
    ],
)
def test_requests_get_their_replies(rule, shape, speed):
    model = random_model(rule, **shape)
    design, codes = Design(model, lanes=2), codes_for(model, 2)
    codes[1] = np.uint8(protocol.REQUEST).view(np.int8)
    requests = [predict(codes[0]), protocol.request(protocol.IDENTIFY), predict(codes[1])]
    first, identity, second = replies(design, map(levels, requests), speed)
    assert identity == (protocol.IDENTIFY, (model.features, model.checksum, CLOCK_HZ))
    ((*_, cycles),) = simulate(design, codes[:1])
    wanted = [(protocol.PREDICT, (*answer, cycles)) for answer in expected(model, codes)]
    assert [first, second] == wanted


def test_the_board_recovers_from_every_fault_of_the_line():
    model = random_model("nearest", features=3)
    (codes,) = codes_for(model, 1)
    good = predict(codes)
    faults = [
        levels(b"\x00\xff\x5a"),
        [0] * 25 + [1] * 12,  # a break
        levels(good[:3] + bytes([good[3] ^ 4]) + good[4:]),
        levels(protocol.request(0x77)),
        levels(good[:3] + bytes(6)),
    ]
    *found, last = replies(Design(model), [*faults, levels(good)])
    assert found[:2] == [b"", b""]
    assert [reply.command for reply in found[2:]] == [protocol.REJECTED] * 3
    assert list(last.fields[:2]) == expected(model, codes[None])[0]
