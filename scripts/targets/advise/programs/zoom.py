"""Zoom into the Mandelbrot set with NPBench's mandelbrot1, whose arguments are all numbers."""

import os
import sys

import numpy as np

sys.path.insert(0, f"{os.environ['NPBENCH']}/npbench/benchmarks/mandelbrot1")

from mandelbrot1_numpy import mandelbrot  # type: ignore[import-not-found]

X, Y = -0.7436, 0.1318
WIDTH, HEIGHT = 400, 300
ITERATIONS = 200
FRAMES = 90

for frame in range(FRAMES):
    half_width = 1.5 * 0.96**frame
    half_height = half_width * HEIGHT / WIDTH
    _, counts = mandelbrot(
        X - half_width, X + half_width, Y - half_height, Y + half_height, WIDTH, HEIGHT, ITERATIONS
    )
    print(f"frame {frame}: {np.mean(counts > 0):.1%} of the points escape")
