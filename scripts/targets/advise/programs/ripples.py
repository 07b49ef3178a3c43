"""Waves on a pond, simulated by a class that keeps its arrays and its clock on `self`."""

import numpy as np


class Pond:
    """A square of water with a round shoal, and a source that bobs up and down."""

    def __init__(self, size: int, dt: float = 0.4, damping: float = 0.002) -> None:
        y, x = np.mgrid[0:size, 0:size] / size
        self.speed = 1 - 0.5 * np.exp(-((x - 0.6) ** 2 + (y - 0.5) ** 2) / 0.02)
        self.source = np.exp(-((x - 0.3) ** 2 + (y - 0.5) ** 2) / 0.0002)
        self.height = 0.01 * np.sin(3 * np.pi * x) * np.sin(2 * np.pi * y)
        self.velocity = np.zeros((size, size))
        self.dt = dt
        self.damping = damping
        self.time = 0.0
        self.steps = 0

    def step(self) -> None:
        """Advance the water by one time step."""
        h = self.height
        curvature = h[:-2, 1:-1] + h[2:, 1:-1] + h[1:-1, :-2] + h[1:-1, 2:] - 4 * h[1:-1, 1:-1]
        self.velocity[1:-1, 1:-1] += self.dt * self.speed[1:-1, 1:-1] ** 2 * curvature
        self.velocity += self.dt * 0.01 * np.sin(0.15 * self.time) * self.source
        self.velocity *= 1 - self.damping * self.dt
        self.height += self.dt * self.velocity
        self.time += self.dt
        self.steps += 1

    def energy(self) -> float:
        """Return the energy of the waves."""
        slope_y, slope_x = np.gradient(self.height)
        return float(0.5 * np.sum((self.velocity / self.speed) ** 2 + slope_x**2 + slope_y**2))


def main() -> None:
    """Run the pond, and print its energy now and then."""
    pond = Pond(1000)
    while pond.steps < 2000:
        pond.step()
        if pond.steps % 400 == 0:
            print(f"t = {pond.time:5.1f}: energy {pond.energy():.4f}")


if __name__ == "__main__":
    main()
