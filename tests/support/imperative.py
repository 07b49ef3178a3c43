"""Imperative NumPy as people write it. Each function takes a vector `x` and a square matrix `m`."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy import multiply
from numpy.lib.stride_tricks import sliding_window_view

UPDATES, LOOPS, BRANCHES, REFUSED = [], [], [], {}
SCRATCH, UPPER = np.zeros(3), np.triu(np.ones((8, 8), bool))


def of(kind):
    return lambda function: kind.append(function) or function


def refused(words):
    return lambda function: REFUSED.update({function: words}) or function


@of(UPDATES)
def views_write_through(x, m):
    v, row = x[1:], m.T[2]
    v += 1
    row[::-2] = 7
    m.reshape(-1)[3:30:4] *= 2
    m.ravel()[0] = m.T.ravel()[1]
    np.split(x, 2)[1][:] = np.flip(x)[:12]
    np.einsum("ii->i", m)[:] -= 1
    np.moveaxis(m.reshape(2, 4, 8), 0, 2)[1, 2] = 5
    return v, row, m.diagonal()


@of(UPDATES)
def copies_do_not(x, m):
    parts = m.T.reshape(-1), m[1:-1, 1:-1].ravel(), m.flatten(), x[[1, 2]], x.astype(float), x + 0
    first = x[0]
    for part in parts:
        part[0] = -1
    m += 1
    x[0] = 9
    first += 1
    return parts, first, np.asarray(x) is x


@of(UPDATES)
def overlap_reads_first(x, m):
    x[1:] += x[:-1]
    x[::-1] = x
    m += m.T
    m[0], m[1] = m[1], m[0]
    x[0], x[1] = x[1], x[0]


@of(UPDATES)
def overlap_through_a_reshape(x, m):
    for i in range(int(x[0] * 5)):
        x[i] += 1
    x[2] = x[5]
    rows = x.reshape(6, 4)
    rows[1:] = rows[:-1]
    rows[0] = 3


@of(UPDATES)
def dtypes_stay(x, m):
    whole, single, small = (x * 9).astype(np.int32), x.astype(np.float32), np.ones(3, np.uint8)
    whole[2:] = x[2:] * -7
    single += x
    small -= 2
    small[1:] *= 3
    means = (whole > 2).mean(), whole / whole.max(), np.cumsum(whole), np.sqrt(small), small > 300
    return whole, single, small, means, single * np.arange(24), np.where(x > 0.5, whole, single)


@of(UPDATES)
def out_arguments(x, m):
    multiply(x, x, x)
    np.add(x[:8], 1, out=m[:, 0])
    np.divide(1, x, out=x, where=x > 0.3)
    np.sum(m, axis=0, out=x[8:16])
    np.dot(m, m[0].copy(), out=x[:8])
    np.copyto(m, 3.0, where=m < 0.2)
    return np.clip(m, 0.3, 2, out=m) is m


@of(UPDATES)
def masks(x, m):
    big = m > 0.5
    m[big] = m[big] ** 2 + 1
    x[x < 0.3] = -x[x < 0.3]
    x[1:][x[1:] > 0.8] += x[:-1][x[1:] > 0.8]
    m[m[:, 0] > 1] = x[:8]
    m[2, m[3] < 1] = 0
    chosen, (i, j) = x[x > 0.4], np.where(m > 1.2)
    m[i, j] = i - j
    order = np.sort(chosen)
    found = chosen.mean(), chosen.std(), chosen.max(), chosen.argmin(), np.median(chosen)
    return found, len(chosen), chosen[0], chosen[-1], order[1], chosen[chosen < 0.7].sum()


@of(UPDATES)
def masks_and_windows(x, m):
    m[UPPER] *= 2
    for i, j in np.argwhere(m > 1.5):
        m[j, i] = -1
    for (i, j), value in np.ndenumerate(m):
        m[i, j] = value * i
    windows, chosen = sliding_window_view(m, (2, 3)), x[x > 0.3]
    m[0] = np.concatenate(([7], x[:7]))
    return m[UPPER], windows.sum((2, 3)), np.percentile(chosen, [10, 50]), np.nanmean(chosen)


@of(UPDATES)
def repeated_indices(x, m):
    bins, counts = (x * 4).astype(int), np.zeros(4, int)
    np.add.at(m[0], bins, x)
    np.maximum.at(m, (bins, bins[::-1]), x * 2)
    np.add.at(counts, bins, 1.5)
    np.power.at(m[5], bins[:5], 2)
    m[6, bins] += 1
    m[7, bins] = x
    m.reshape(4, 4, 4)[1, :, [0, 2]] = x[:8].reshape(2, 4)
    return counts


@of(UPDATES)
def methods_and_functions(x, m):
    x[:12].sort()
    m[1].fill(2)
    np.fill_diagonal(m, 4)
    np.put(x, [0, -1], [5, 6])
    np.putmask(m, m < 0.1, 8)
    m.flat[::9] = x[:8]
    z = np.ndarray(8, dtype=complex)
    z.real, z.imag = m[0], m[2]
    z.imag[0] += 1
    i, j = np.mgrid[0:8, 0:8]
    i.shape = 64
    SCRATCH[:] = x[:3]
    return z, i, j, SCRATCH * 2, np.subtract.outer(x, x), np.zeros(int(np.sqrt(x.size)))


@of(LOOPS)
def stencil(x, m, steps=40):
    for _ in range(steps):
        old = m.copy()
        m[1:-1, 1:-1] = (old[2:, 1:-1] + old[:-2, 1:-1] + old[1:-1, 2:]) / 3


@of(LOOPS)
def swapped_buffers(x, m, steps=41):
    a, b, c = x[:8].copy(), np.zeros(8), np.ones(8)
    first, other = a, np.zeros_like(m)
    for _ in range(steps):
        other[1:] = m[:-1] * 0.9 + 0.1
        m, other = other, m
        c[:] = (a + b) / 2
        a, b, c = b, c, a
    m[0] = 5
    a += 1
    return m, other, first, a


@of(LOOPS)
def rebinding(x, m, steps=300):
    previous, total, t, count = None, 0, 0, 0
    x = x.astype(np.float32)
    for step in range(steps):
        if previous is not None:
            total = total + previous
        previous, x = x, np.cos(x) * m[0, 0]
        t += 0.1
        count += step % 3
    return x, total, t, count, step


@of(LOOPS)
def written_and_then_rebound(x, m, steps=40):
    for _ in range(steps):
        x[0] = x[1] + 1
        x = x * 0.5
    return x


@of(LOOPS)
def moving_slices(x, m, steps=40):
    out = np.zeros(24)
    for step in range(steps):
        for i in range(24):
            out[i] += x[max(0, i - 2) : i + 3].mean() + x[i::5].sum() + x[i::-2].max()
        for i in range(0, 21, 3):
            x[i : i + 3] = x[i + 1 : i + 4][::-1] * m[step % 8, :3]
    return out


@of(LOOPS)
def triangles(x, m, steps=40):
    m[0, 7] = np.inf
    for _ in range(steps):
        for i in range(1, 8):
            for j in range(i):
                m[i, j] = np.tanh(m[i, :j] @ m[1 : j + 1, 0] + np.flip(x[:i]) @ x[8 : 8 + i])
            m[i + 1 :, i + 1 :] -= np.outer(m[i + 1 :, i], m[i, i + 1 :]) / 100


@of(LOOPS)
def iterables(x, m, steps=40):
    total = 0.0
    for _ in range(steps):
        for n, (row, value) in enumerate(zip(m, reversed(x), strict=False), start=1):
            row *= 0.5 + value / n / 2
        for i, j in itertools.product(range(3), range(1, 8, 2)):
            total += math.sqrt(m[i, j]) + max(m[j, i], 0.1)
        for index in np.ndindex(m.shape):
            m[index] += 0.01
    return total


@of(LOOPS)
def appending(x, m, steps=300):
    path, pairs = [x], []
    for step in range(steps):
        x = np.sin(x) + 0.1
        path.append(x)
        pairs.append((step, x.sum()))
    return np.array(path), np.stack(path, axis=1), np.array(pairs), path[7], len(path)


@dataclass
class Particles:
    position: np.ndarray
    velocity: np.ndarray
    time: float = 0.0

    def step(self, dt):
        self.velocity -= self.position * dt
        self.position = self.position + self.velocity * dt
        self.time += dt


@of(LOOPS)
def objects_and_closures(x, m, steps=40):
    particles, state = Particles(x, x * 2), {"sum": 0.0, "last": (x[0], 1)}

    def record(value):
        state["sum"] += value
        m[0] += value / 100

    for _ in range(steps):
        particles.step(0.1)
        record(particles.position[0])
        state["last"] = particles.velocity[1], state["last"][1] + 1
    return particles.position, particles.time, state["sum"], state["last"]


@of(BRANCHES)
def jacobi_until_it_settles(x, m):
    new, error, count = m.copy(), np.inf, 0
    while error > 1e-3 and count < 500:
        new[1:-1] = (m[2:] + m[:-2]) / 2
        error = np.abs(new - m).max()
        m, new = new, m
        count += 1
        if count % 100 == 0:
            print(f"{count}: {error:.3f}")
    return m, count


def sign_of(value):
    if value > 0.6:
        return 1.0
    if not 0.2 < value <= 0.6:
        return -1.5
    return 0


def first_above(x, limit):
    for i in range(len(x)):
        if x[i] > limit:
            return i
    return -1


@of(BRANCHES)
def jumps(x, m):
    total = 0
    for i in range(24):
        if x[i] < 0.2 or x[i] > 0.95:
            continue
        total += sign_of(x[i])
        if total > 3:
            break
    else:
        total = -9
    for _ in range(30):
        if x[0] > 2:
            break
    else:
        x[1] = 4
    while True:
        m *= 0.5
        if m.sum() < 1:
            break
    return total, i, first_above(x, 0.9), first_above(x, 5), x[2] if x[3] > 0.5 else 0.0


@of(BRANCHES)
def sorting_by_hand(x, m):
    for i in range(1, len(x)):
        value, j = x[i], i - 1
        while j >= 0 and x[j] > value:
            x[j + 1] = x[j]
            j -= 1
        x[j + 1] = value
    k = int(m[0, 0] * 10)
    return x[k : k + 3] * m[1, :3], x[:k].sum(), sum(x[i] for i in range(3))


@of(BRANCHES)
def branches_on_arrays(x, m):
    if x.sum() > 3:
        y = x
        m[0] = 1
    else:
        y = x * 2
    with np.errstate(all="ignore"):
        if any(m[1] > 2) or all(v > 0.5 for v in m[2]):
            m[1] = 0
    return y + 1, np.vectorize(sign_of, otypes=[float])(x)


@of(BRANCHES)
def loops_that_must_be_unrolled(x, m):
    layers, factorial, sizes = [m, m.T, m * 2, m / 3, m + 1, m], 1, {}
    for k in range(6):
        x[:8] = layers[k] @ x[:8]
        sizes[f"layer {k}"] = np.ones(k + 1)
    for k in range(1, 30):
        factorial *= k
        x[0] += 1e20 / factorial
    items = iter(range(9))
    for _ in range(9):
        x[1] += next(items)
    return sizes["layer 4"]


@refused("a result needs a fixed size")
def selection_as_a_result(x, m):
    return x[x > 0.5]


@refused("one type, shape and dtype")
def shape_that_depends_on_values(x, m):
    if x[0] > 0.5:
        x = x[1:]
    return x


@refused("may share memory")
def alias_that_depends_on_values(x, m):
    y = x if x[0] > 0.5 else x.copy()
    y[0] = 7
    return x + 1


@refused("raising an error cannot depend on array values")
def raising(x, m):
    if (x < 0).any():
        raise ValueError("negative")
    return x


@refused("cannot add to a list")
def list_whose_length_depends_on_values(x, m):
    sums = []
    while x.sum() > 1:
        x = x / 2
        sums.append(x.sum())
    return np.array(sums)


@refused("too many to compile")
def long_loop_over_a_list(x, m):
    for weight in [0.5] * 5000:
        x[0] += weight
