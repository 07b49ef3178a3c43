"""Classify batches of samples with NPBench's multilayer perceptron, mlp."""

import os
import sys

import numpy as np

sys.path.insert(0, f"{os.environ['NPBENCH']}/npbench/benchmarks/deep_learning/mlp")

from mlp import initialize  # type: ignore[import-not-found]
from mlp_numpy import mlp  # type: ignore[import-not-found]

FEATURES, HIDDEN, CLASSES = 784, 2048, 10
BATCH, BATCHES = 1024, 170


def main() -> None:
    """Print how many samples fall into each class, and the mean confidence."""
    _, w1, b1, w2, b2, w3, b3 = initialize(FEATURES, BATCH, HIDDEN, HIDDEN, CLASSES)
    # NPBench's weights are all positive, which would put every sample into the same class.
    w1, w2, w3 = ((w - 0.5) * (24 / len(w)) ** 0.5 for w in (w1, w2, w3))
    rng = np.random.default_rng(0)
    counts = np.zeros(CLASSES, dtype=np.int64)
    confidence = 0.0
    for _ in range(BATCHES):
        batch = rng.standard_normal((BATCH, FEATURES), dtype=np.float32)
        probabilities = mlp(batch, w1, b1, w2, b2, w3, b3)
        counts += np.bincount(probabilities.argmax(axis=1), minlength=CLASSES)
        confidence += probabilities.max(axis=1).mean() / BATCHES
    print(f"samples in each class: {counts.tolist()}, mean confidence {confidence:.3f}")


if __name__ == "__main__":
    main()
