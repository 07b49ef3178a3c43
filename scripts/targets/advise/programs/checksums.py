"""Checksum each packet of a stream with NPBench's crc16, a loop in plain Python."""

import os
import sys

sys.path.insert(0, f"{os.environ['NPBENCH']}/npbench/benchmarks/crc16")

from crc16 import initialize  # type: ignore[import-not-found]
from crc16_numpy import crc16  # type: ignore[import-not-found]

PACKETS, PACKET_BYTES = 280, 32_768

stream = initialize(PACKETS * PACKET_BYTES)
checksums = [crc16(packet) for packet in stream.reshape(PACKETS, PACKET_BYTES)]
print(f"{len(set(checksums))} distinct checksums, of which the last is {checksums[-1]:#06x}")
