"""Cluster a small set of points by k-means. It ends too soon to repay a compilation."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

POINTS, CLUSTERS, ROUNDS = 40_000, 8, 60


def nearest(points: Array, centres: Array) -> NDArray[np.intp]:
    """Return the index of each point's nearest centre."""
    distances = np.sum((points[:, None, :] - centres[None, :, :]) ** 2, axis=2)
    labels: NDArray[np.intp] = np.argmin(distances, axis=1)
    return labels


def recentre(points: Array, labels: NDArray[np.intp]) -> Array:
    """Return the mean of each cluster."""
    return np.array([points[labels == k].mean(axis=0) for k in range(CLUSTERS)])


rng = np.random.default_rng(3)
sources = rng.uniform(-5, 5, (CLUSTERS, 3))
points = sources[rng.integers(CLUSTERS, size=POINTS)] + rng.normal(size=(POINTS, 3))
centres = points[:CLUSTERS]
for _ in range(ROUNDS):
    labels = nearest(points, centres)
    centres = recentre(points, labels)
print(f"sizes of the clusters: {sorted(np.bincount(labels).tolist())}")
