"""The messages between the parent and a worker."""

from typing import get_args

import msgspec
import numpy as np
import pytest

from arraybench import protocol
from arraybench.results.gpu import GpuState
from arraybench.results.model import Key, Limit, Status

KEY = Key("numpy", "dot", "float32", 16, "resident")


def test_no_two_requests_share_a_reply_type():
    requests = protocol.Request.__subclasses__()
    replies = {get_args(request.__orig_bases__[0])[0] for request in requests}
    assert len(replies) == len(requests) > 0
    assert replies <= set(protocol.Message.__subclasses__())


@pytest.mark.parametrize(
    "message",
    [
        protocol.MeasureTime(KEY, validate=True),
        protocol.Precompile([KEY]),
        protocol.MeasureCeiling(Limit.MATMUL, "float32"),
        protocol.Timing(3, [1e-6], gpu_state=GpuState(1980, throttle=["heat"])),
        protocol.Failure(Status.WRONG, "off by 100 % in µs.py\n", 1.0, 67),
        protocol.Files({"caf\udce9.py": "pass"}, {}),
    ],
)
def test_a_message_arrives_as_one_line_with_its_types(message):
    (line,) = protocol.encode(message).encode("ascii").decode().splitlines()
    assert repr(protocol.decode(line)) == repr(message)


def test_an_adapters_figure_may_be_a_numpy_scalar_but_not_a_fraction_of_a_byte():
    assert protocol.decode(protocol.encode(protocol.Memory(np.int64(8)))).host_bytes == 8
    with pytest.raises(msgspec.ValidationError, match="host_bytes"):
        protocol.decode(protocol.encode(protocol.Memory(0.5)))
