"""A fountain of sparks that are born and burn out, so that their number changes at every step."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

STEPS = 850
BIRTHS_PER_STEP = 2500
DT = 0.01
GRAVITY = np.array([0.0, 0.0, -9.81])


def move(position: Array, velocity: Array) -> tuple[Array, Array]:
    """Advance the sparks under gravity and drag, and bounce them off the ground."""
    speed = np.sqrt(np.sum(velocity**2, axis=1, keepdims=True))
    velocity = velocity + DT * (GRAVITY - 0.05 * speed * velocity)
    position = position + DT * velocity
    velocity[:, 2] = np.where(position[:, 2] < 0, -0.5 * velocity[:, 2], velocity[:, 2])
    position[:, 2] = np.abs(position[:, 2])
    return position, velocity


def cool(temperature: Array, velocity: Array) -> Array:
    """Cool the sparks by radiation and by the passing air."""
    speed = np.sqrt(np.sum(velocity**2, axis=1))
    loss = 2e-10 * temperature**4 + (0.5 + 0.3 * np.sqrt(speed)) * (temperature - 300)
    cooled: Array = temperature - DT * loss
    return cooled


def main() -> None:
    """Run the fountain, and print how many sparks are left and how high they are."""
    rng = np.random.default_rng(2)
    position, velocity, temperature = np.empty((0, 3)), np.empty((0, 3)), np.empty(0)
    for _ in range(STEPS):
        born = rng.poisson(BIRTHS_PER_STEP)
        position = np.concatenate([position, np.zeros((born, 3))])
        velocity = np.concatenate([velocity, rng.normal((0, 0, 8), 1.5, (born, 3))])
        temperature = np.concatenate([temperature, rng.uniform(1200, 1800, born)])

        position, velocity = move(position, velocity)
        temperature = cool(temperature, velocity)

        glowing = temperature > 800
        position, velocity, temperature = position[glowing], velocity[glowing], temperature[glowing]
    print(f"{len(position)} sparks glow at a mean height of {position[:, 2].mean():.4f} m")


if __name__ == "__main__":
    main()
