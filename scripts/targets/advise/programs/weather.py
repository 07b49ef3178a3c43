"""Smooth a noisy field of a weather model with NPBench's horizontal diffusion, hdiff."""

import os
import sys

sys.path.insert(0, f"{os.environ['NPBENCH']}/npbench/benchmarks/weather_stencils/hdiff")

from hdiff import initialize  # type: ignore[import-not-found]
from hdiff_numpy import hdiff  # type: ignore[import-not-found]

COLUMNS, ROWS, LEVELS = 192, 192, 56
STEPS = 400


def main() -> None:
    """Diffuse the field, and print its spread before and after."""
    field, _, coefficient = initialize(COLUMNS, ROWS, LEVELS)
    # At their full size, the coefficients make the noise grow from step to step.
    coefficient *= 0.025
    following = field.copy()
    before = field.std()
    for _ in range(STEPS):
        hdiff(field, following[2:-2, 2:-2], coefficient)
        field, following = following, field
    print(f"standard deviation: {before:.5f} before, {field.std():.5f} after")


if __name__ == "__main__":
    main()
