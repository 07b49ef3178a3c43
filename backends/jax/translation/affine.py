"""Affine expressions of traced integers, which prove a slice's length and that it is in range."""

import math
from collections import Counter
from dataclasses import dataclass, field
from itertools import count

_orders = count()


@dataclass(frozen=True, eq=False)
class Symbol:
    """An unknown integer: one within inclusive bounds, or the lesser or greater of two options."""

    low: "Affine | None" = None
    high: "Affine | None" = None
    options: tuple["Affine", ...] = ()
    is_least: bool = False
    # A symbol's bounds name only earlier symbols.
    order: int = field(default_factory=lambda: next(_orders))


@dataclass(frozen=True)
class Affine:
    """A constant, plus whole multiples of symbols."""

    constant: int = 0
    terms: frozenset[tuple[Symbol, int]] = frozenset()

    @classmethod
    def of(cls, symbol: Symbol) -> "Affine":
        """Return a symbol as an expression."""
        return cls(0, frozenset({(symbol, 1)}))

    @classmethod
    def between(cls, low: float, high: float) -> "Affine":
        """Return a new symbol with numbers for bounds, which may be infinite."""
        first, last = (cls(int(each)) if math.isfinite(each) else None for each in (low, high))
        return cls.of(Symbol(first, last))

    def __add__(self, other: "Affine") -> "Affine":
        factors = Counter(dict(self.terms))
        factors.update(dict(other.terms))
        terms = frozenset(term for term in factors.items() if term[1])
        return Affine(self.constant + other.constant, terms)

    def __mul__(self, factor: int) -> "Affine":
        terms = frozenset((symbol, own * factor) for symbol, own in self.terms if factor)
        return Affine(self.constant * factor, terms)

    def __sub__(self, other: "Affine") -> "Affine":
        return self + other * -1

    @property
    def highest(self) -> float:
        """Return a number that it never exceeds, by eliminating its latest symbol first."""
        if not self.terms:
            return self.constant
        symbol, factor = max(self.terms, key=lambda term: term[0].order)
        rest = self - Affine.of(symbol) * factor
        if symbol.options:
            pick = min if symbol.is_least == (factor > 0) else max
            return pick((rest + option * factor).highest for option in symbol.options)
        bound = symbol.high if factor > 0 else symbol.low
        return math.inf if bound is None else (rest + bound * factor).highest

    @property
    def lowest(self) -> float:
        """Return a number that it never falls below."""
        return -(self * -1).highest
