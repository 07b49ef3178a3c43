"""Functions that use classes in the ways that users' files do. Each takes one vector."""

import abc
import dataclasses
import enum
import functools
from collections import OrderedDict, defaultdict
from typing import ClassVar, NamedTuple

import numpy as np


class Simulation:
    def __init__(self, x):
        self.x = np.array(x)
        self.__steps = 0

    def step(self):
        from numpy import sin

        self.x = self.x + sin(self.x)
        self.__steps += 1
        return self

    @property
    def energy(self):
        return np.sum(self.x**2)

    @functools.cached_property
    def weights(self):
        return np.cos(self.x)

    @staticmethod
    def norm(x):
        return np.linalg.norm(x)

    @classmethod
    def at_rest(cls, x):
        return cls(np.zeros_like(x))

    def __add__(self, other):
        return self.__class__(np.add(self.x, other.x))


def constructs(x):
    both = Simulation(x).step() + Simulation.at_rest(x)
    return both.x, both.energy, both.weights, both.norm(x)


class Layer(abc.ABC):
    KNOWN: ClassVar = {}
    SCALES = np.array([1.0, 2.0])

    def __init_subclass__(cls, *, label):
        Layer.KNOWN[label] = cls

    @abc.abstractmethod
    def apply(self, x):
        return np.tanh(x) * self.SCALES.sum()

    def stacked(self):
        return Both()


class Shifted(Layer, label="shifted"):
    def apply(self, x):
        return super().apply(x) + np.exp(x)


class Scaled(Layer, label="scaled"):
    def apply(self, x):
        return super(Scaled, self).apply(x) * np.sqrt(x)  # noqa: UP008


class Both(Shifted, Scaled, label="both"):
    def apply(self, x):
        return np.abs(super().apply(x))


def inherits(x):
    layer = Layer.KNOWN["scaled"]().stacked()
    assert isinstance(layer, Shifted)
    assert not isinstance(x, Layer)
    assert issubclass(Both, Layer)
    return layer.apply(x)


class Edge(enum.Enum):
    OPEN = 1


@dataclasses.dataclass(frozen=True, slots=True)
class Grid:
    size: int
    edge: Edge = Edge.OPEN
    offsets: np.ndarray = dataclasses.field(default_factory=lambda: np.ones(2), compare=False)
    points: np.ndarray = dataclasses.field(init=False, compare=False)

    def __post_init__(self):
        object.__setattr__(self, "points", np.linspace(0, 1, self.size) + self.offsets.sum())


SMALL = Grid(3)


def uses_dataclasses(x):
    grid = dataclasses.replace(SMALL, size=len(x))
    assert Grid(3) == SMALL
    assert grid.edge is Edge.OPEN
    return x * grid.points + np.sum(SMALL.points)


class Point(NamedTuple):
    x: np.ndarray
    y: np.ndarray = np.array(2.0)

    def length(self):
        return np.hypot(self.x, self.y)


ORIGIN = Point(np.array(3.0))


def uses_named_tuples(x):
    return Point(x).length() + ORIGIN._replace(y=x).length()


class Filter:
    __slots__ = ("owner", "taps")

    def __init__(self, taps):
        self.taps, self.owner = taps, self

    def __call__(self, x):
        return np.convolve(x, self.owner.taps, "same")


class Settings(dict):
    def gain(self):
        return np.exp(self["gain"])


BLUR = Filter(np.ones(3) / 3)
SETTINGS = Settings(gain=np.array(0.5))
STAGES = OrderedDict(first=BLUR.__call__, second=np.sin), defaultdict(lambda: np.cos)


def uses_global_objects(x):
    ordered, default = STAGES
    for stage in (*ordered.values(), default["other"]):
        x = stage(x)
    return BLUR(x) * SETTINGS.gain()


FUNCTIONS = constructs, inherits, uses_dataclasses, uses_named_tuples, uses_global_objects
