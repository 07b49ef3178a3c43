"""Smoke rises from a chimney, drifts in the wind and turns into haze. An ordinary NumPy program.

Try `arraybench advise examples/smoke_plume.py`.
"""

import argparse

import numpy as np


def drift(smoke, wind_x, wind_y, dt):
    """Carry the smoke along the wind, with upwind differences."""
    middle = smoke[1:-1, 1:-1]
    u, v = wind_x[1:-1, 1:-1], wind_y[1:-1, 1:-1]
    along_x = np.where(u > 0, middle - smoke[1:-1, :-2], smoke[1:-1, 2:] - middle)
    along_y = np.where(v > 0, middle - smoke[:-2, 1:-1], smoke[2:, 1:-1] - middle)
    moved = np.zeros_like(smoke)
    moved[1:-1, 1:-1] = middle - dt * (u * along_x + v * along_y)
    return moved


def spread(smoke, rate):
    """Mix each cell with its four neighbours."""
    neighbours = smoke[:-2, 1:-1] + smoke[2:, 1:-1] + smoke[1:-1, :-2] + smoke[1:-1, 2:]
    mixed = np.zeros_like(smoke)
    mixed[1:-1, 1:-1] = smoke[1:-1, 1:-1] + rate * (neighbours - 4 * smoke[1:-1, 1:-1])
    return mixed


def react(smoke, haze, humidity, dt):
    """Turn some of the smoke into haze, faster in damp air, and let some of the haze settle."""
    turned = dt * 0.01 * humidity**2 * smoke / (1 + 0.5 * smoke + 0.1 * haze)
    return smoke - turned, haze + turned - dt * 0.002 * haze * np.sqrt(1 + haze)


def main():
    """Run the simulation and print how much smoke and haze there is at the end."""
    parser = argparse.ArgumentParser(description="Simulate the smoke from a chimney.")
    parser.add_argument("--size", type=int, default=600, help="cells along each side")
    parser.add_argument("--steps", type=int, default=900, help="time steps")
    options = parser.parse_args()

    y, x = np.mgrid[0 : 1 : options.size * 1j, 0 : 1 : options.size * 1j]
    wind_x = 0.3 + 0.6 * y
    wind_y = 0.2 + 0.4 * np.sin(12 * x)
    humidity = 0.9 - 0.5 * y
    smoke = np.full_like(x, 0.01)
    haze = np.zeros_like(x)
    chimney = options.size // 5
    dt = 0.5

    for _ in range(options.steps):
        smoke[chimney - 2 : chimney + 2, chimney - 2 : chimney + 2] += dt
        smoke = drift(smoke, wind_x, wind_y, dt)
        smoke = spread(smoke, 0.2)
        smoke, haze = react(smoke, haze, humidity, dt)

    print(f"After {options.steps} steps: smoke {smoke.sum():.2f}, haze {haze.sum():.2f}")


if __name__ == "__main__":
    main()
