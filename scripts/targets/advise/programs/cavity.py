"""Flow in a box with a moving lid, advanced frame by frame with NPBench's cavity_flow."""

import os
import sys

import numpy as np

sys.path.insert(0, f"{os.environ['NPBENCH']}/npbench/benchmarks/cavity_flow")

from cavity_flow import initialize  # type: ignore[import-not-found]
from cavity_flow_numpy import cavity_flow  # type: ignore[import-not-found]

SIZE = 768
FRAMES = 100
STEPS_PER_FRAME = 2
PRESSURE_ITERATIONS = 10
DENSITY, VISCOSITY = 1.0, 0.1

u, v, p, dx, dy, dt = initialize(SIZE, SIZE)
for frame in range(1, FRAMES + 1):
    cavity_flow(
        SIZE, SIZE, STEPS_PER_FRAME, PRESSURE_ITERATIONS, u, v, dt, dx, dy, p, DENSITY, VISCOSITY
    )
    if frame % 20 == 0:
        print(f"frame {frame}: kinetic energy {0.5 * np.sum(u**2 + v**2):.4f}")
