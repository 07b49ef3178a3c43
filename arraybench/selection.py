"""Read a selection of points, as people type it or as a program gives it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from arraybench.dtypes import ALIASES, DTYPES, dtypes_meant
from arraybench.errors import InputError, suggestion
from arraybench.kernels import GROUPS
from arraybench.modes import MODES, ROUNDTRIP
from arraybench.results.model import Key, Series
from arraybench.sizes import parse_size

_ALIASES = {
    **{alias.replace("_", "-"): name for alias, name in ALIASES.items()},
    "round-trip": ROUNDTRIP,
    "vectorised": "vectorized",
}


@dataclass(frozen=True)
class Selection:
    """The backends, kernels, dtypes, modes and sizes to use. An empty part selects all."""

    backends: tuple[str, ...]
    kernels: tuple[str, ...]
    dtypes: tuple[str, ...]
    modes: tuple[str, ...]
    sizes: tuple[int, ...]

    def holds(self, key: Key) -> bool:
        """Tell whether a point is selected."""
        parts = (self.backends, self.kernels, self.dtypes, self.sizes, self.modes)
        return all(not part or value in part for part, value in zip(parts, key, strict=True))

    def with_baselines(self) -> "Selection":
        """Widen it to every backend, kernel and mode, so that verdicts keep their baselines."""
        return Selection((), (), self.dtypes, (), self.sizes)


@dataclass(frozen=True)
class RawSelection:
    """A selection before it is checked. Each part is None, a value, text with commas, or a list."""

    backend: Any = None
    kernel: Any = None
    dtype: Any = None
    mode: Any = None
    sizes: Any = None
    # Exactly these points, in place of every combination of the parts.
    points: tuple[Key, ...] | None = None

    def kernels_among(self, names: list[str]) -> Iterable[str]:
        """Choose among the kernels of a file."""
        if self.points is None:
            return _kernels(self.kernel, names, {}) or names
        return filter({key.kernel for key in self.points}.__contains__, names)

    def read(
        self, backends: Iterable[str], kernels: Iterable[str], dtypes: Iterable[str] = DTYPES
    ) -> Selection:
        """Check each part against the names that exist."""
        return Selection(
            parse_names("--backend", self.backend, backends),
            _kernels(self.kernel, list(kernels), GROUPS),
            parse_names("--dtype", self.dtype, dtypes),
            parse_names("--mode", self.mode, MODES),
            parse_sizes(self.sizes),
        )

    def among(self, backends: Iterable[str], series: Iterable[Series]) -> Selection:
        """Check each part against the backends and the series that some runs hold."""
        keys = dict.fromkeys((each.kernel, each.dtype) for each in series)
        dtypes = dict.fromkeys(dtype for _, dtype in keys)
        chosen = self.read(
            dict.fromkeys(backends),
            dict.fromkeys(kernel for kernel, _ in keys),
            {**DTYPES, **dtypes},
        )
        return replace(chosen, dtypes=tuple(dtypes_meant(chosen.dtypes, dtypes)) or chosen.dtypes)


def parse_names(option: str, values: Any, known: Iterable[str]) -> tuple[str, ...]:
    """Match an option's words with known names, whatever their case, and refuse any other."""
    by_spelling = {_plain(name): name for name in known}
    names = []
    for word in split_words(option, values):
        spelling = _plain(word) if _plain(word) in by_spelling else _ALIASES.get(_plain(word))
        if spelling not in by_spelling:
            hint = suggestion(word.lower(), by_spelling.values())
            raise InputError(
                f"{option} has no {word!r}; {hint}choose from {', '.join(by_spelling.values())}"
            )
        names.append(by_spelling[spelling])
    return tuple(dict.fromkeys(names))


def _kernels(values: Any, known: list[str], groups: Mapping[str, Iterable[str]]) -> tuple[str, ...]:
    """Read kernels' names. A group stands for its known kernels, unless a kernel has its name."""
    members = {name: [k for k in group if k in known] for name, group in groups.items()}
    members = {name: group for name, group in members.items() if group and name not in known}
    # A function stands for all its values of `--param`: nearest for nearest[d=3].
    for kernel in known:
        members.setdefault(re.sub(r"\[\w+=.*\]$", "", kernel), []).append(kernel)
    named = parse_names("--kernel", values, [*known, *members])
    return tuple(dict.fromkeys(kernel for name in named for kernel in members.get(name, [name])))


def parse_sizes(values: Any) -> tuple[int, ...]:
    """Read sizes from numbers or text, and sort them."""
    return tuple(sorted(set(map(parse_size, _split("--sizes", values)))))


def split_words(option: str, values: Any) -> list[str]:
    """List the names in an option. A type such as np.float32 stands for its name."""
    return [getattr(each, "__name__", str(each)) for each in _split(option, values)]


def _split(option: str, values: Any) -> list[Any]:
    given = _flattened(values)
    found = [each for each in given if not isinstance(each, str) or each]
    if given and not found:
        raise InputError(f"{option} is empty; give it a value, or leave it out to select all")
    return found


def _flattened(values: Any) -> list[Any]:
    if isinstance(values, str):
        return [word.strip() for word in re.split(r",(?![^\[\]]*=[^\[\]]*\])", values)]
    if isinstance(values, Iterable) and not isinstance(values, type):
        return [value for each in values for value in _flattened(each)]
    return [] if values is None else [values]


def _plain(name: str) -> str:
    # A comma is as good as a space in nearest[d=3 k=2].
    return re.sub(r"[,\s]+", " ", name.lower().replace("_", "-"))
