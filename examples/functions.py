"""Twenty functions in everyday NumPy, none of them written for another library.

Run one with `arraybench compare examples/functions.py:softmax`, or all without the name.
They lack annotations and mix styles of import, as such code does.
"""

import numpy as np
from numpy import exp, pi, sqrt
from numpy.linalg import solve

from arraybench import kernel

GRAVITY = 6.674e-3
EARTH_RADIUS_KM = 6371.0
SMOOTHING = np.array([1, 4, 6, 4, 1]) / 16


@kernel(args="n,3")
def pairwise_distances(points):
    """Return the Euclidean distance between every pair of points."""
    return np.sqrt(((points[:, None] - points[None]) ** 2).sum(-1))


@kernel(args="n n n n")
def haversine(lat1, lon1, lat2, lon2):
    """Return the great-circle distances in kilometres between places given in radians."""
    a = (
        np.sin((lat2 - lat1) / 2) ** 2
        + np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    )
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(a))


@kernel(args="n,64")
def softmax(logits):
    """Turn each row of logits into probabilities."""
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


@kernel(args="n,8")
def standardize(table):
    """Scale each column to a mean of 0 and a standard deviation of 1."""
    return (table - table.mean(axis=0)) / table.std(axis=0)


@kernel(args="n,n steps=10")
def heat(u, steps, alpha=0.2):
    """Diffuse heat over a plate with fixed edges, for a number of steps."""
    u = u.copy()
    for _ in range(steps):
        u[1:-1, 1:-1] += alpha * (
            u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
        )
    return u


@kernel(args="n,3 n")
def gravity(position, mass, softening=0.1):
    """Return each body's acceleration under the gravity of all the others."""
    offset = position[np.newaxis, :, :] - position[:, np.newaxis, :]
    inverse_cube = (np.sum(offset**2, axis=2) + softening**2) ** -1.5
    return GRAVITY * np.sum(offset * (mass * inverse_cube)[:, :, np.newaxis], axis=1)


def gaussian(z):
    """Return the standard normal density."""
    return exp(-0.5 * z**2) / sqrt(2 * pi)


@kernel(args="n")
def kernel_density(samples, bandwidth=0.05):
    """Estimate the samples' density at 200 points from 0 to 1, with a Gaussian kernel."""
    grid = np.linspace(0, 1, 200)
    return gaussian((grid[:, None] - samples) / bandwidth).sum(axis=1) / (len(samples) * bandwidth)


@kernel(args="n,16 n")
def ridge(features, target, penalty=0.1):
    """Fit a ridge regression by solving its normal equations."""
    gram = features.T @ features + penalty * np.eye(features.shape[1])
    return solve(gram, features.T @ target)


def sigmoid(z):
    """Return the logistic function."""
    return 1 / (1 + np.exp(-z))


@kernel(args="n,20 n 20")
def logistic_loss(features, labels, weights):
    """Return the loss of a logistic regression, and its gradient."""
    p = sigmoid(features @ (weights - 0.5))
    loss = -np.mean(labels * np.log(p) + (1 - labels) * np.log(1 - p))
    return loss, features.T @ (p - labels) / len(labels)


@kernel(args="n")
def power_spectrum(signal):
    """Return the power spectrum of a signal under a Hann window."""
    return np.abs(np.fft.rfft(signal * np.hanning(len(signal)))) ** 2


@kernel(args="n,4 8,4")
def nearest_centre(points, centres):
    """Return the index of the centre that is nearest to each point."""
    squared = ((points[:, None, :] - centres) ** 2).sum(axis=2)
    return np.argmin(squared, axis=1)


@kernel(args="n")
def smooth(series):
    """Smooth a series with a five-point binomial filter."""
    return np.convolve(series, SMOOTHING, mode="same")


@kernel(args="n n")
def estimate_pi(x, y):
    """Estimate pi from the share of random points that fall inside the unit circle."""
    return 4 * np.count_nonzero(x**2 + y**2 < 1) / x.size


@kernel(args="n")
def gini(incomes):
    """Return the Gini coefficient of the incomes."""
    shares = np.cumsum(np.sort(incomes)) / incomes.sum()
    return 1 - (2 * shares.sum() - 1) / len(incomes)


@kernel(args="n")
def entropy(values, bins=32):
    """Return the entropy in bits of the values' histogram."""
    counts, _ = np.histogram(values, bins=bins, range=(0, 1))
    p = counts[counts > 0] / counts.sum()
    return -(p * np.log2(p)).sum()


@kernel(args="n,n")
def power_iteration(matrix, iterations=20):
    """Estimate a matrix's largest eigenvalue and its eigenvector."""
    v = np.ones(len(matrix))
    for _ in range(iterations):
        v = matrix @ v
        v /= np.linalg.norm(v)
    return v @ matrix @ v, v


@kernel(args="n n")
def kepler(mean_anomaly, eccentricity):
    """Solve Kepler's equation for the eccentric anomaly, by Newton's method."""
    e, anomaly = 0.8 * eccentricity, mean_anomaly.copy()
    while True:
        step = (anomaly - e * np.sin(anomaly) - mean_anomaly) / (1 - e * np.cos(anomaly))
        anomaly -= step
        if np.abs(step).max() < 1e-5:
            return anomaly


@kernel(args="n n n")
def lorenz(x, y, z, dt=0.005, steps=25):
    """Advance many Lorenz systems by Euler's method."""
    for _ in range(steps):
        x, y, z = x + dt * 10 * (y - x), y + dt * (x * (28 - z) - y), z + dt * (x * y - 8 / 3 * z)
    return x, y, z


@kernel(args="n,n")
def life(noise):
    """Run one generation of Conway's Game of Life, on a board made from noise."""
    alive = (noise > 0.6).astype(np.int32)
    neighbours = sum(
        np.roll(alive, (i, j), axis=(0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j
    )
    return (neighbours == 3) | ((alive == 1) & (neighbours == 2))


@kernel(args="n")
def exponential_average(series, weight=0.1):
    """Return the exponential moving average of a series."""
    out = np.empty_like(series)
    out[0] = series[0]
    for i in range(1, len(series)):
        out[i] = weight * series[i] + (1 - weight) * out[i - 1]
    return out
