"""Read a selection of points, as people type it or as a program gives it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from arraybench.dtypes import DTYPES
from arraybench.errors import InputError, suggestion
from arraybench.kernels import GROUPS
from arraybench.modes import MODES, ROUNDTRIP
from arraybench.results.model import Key, Run
from arraybench.sizes import parse_size

_ALIASES = {
    **{alias: name for name, dtype in DTYPES.items() for alias in dtype.aliases},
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
            return parse_names("--kernel", self.kernel, names) or names
        return filter({key.kernel for key in self.points}.__contains__, names)

    def read(self, backends: Iterable[str], kernels: Iterable[str]) -> Selection:
        """Check each part against the names that exist."""
        return Selection(
            parse_names("--backend", self.backend, backends),
            _kernels(self.kernel, list(kernels)),
            parse_names("--dtype", self.dtype, DTYPES),
            parse_names("--mode", self.mode, MODES),
            parse_sizes(self.sizes),
        )

    def among(self, runs: list[Run]) -> Selection:
        """Check each part against the names that these runs hold."""
        return self.read(
            dict.fromkeys(name for run in runs for name in run.backends),
            dict.fromkeys(key.kernel for run in runs for key in run.points),
        )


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


def _kernels(values: Any, known: list[str]) -> tuple[str, ...]:
    """Read kernels' names. A group stands for its known kernels, unless a kernel has its name."""
    groups = {name: [k for k in group if k in known] for name, group in GROUPS.items()}
    groups = {name: group for name, group in groups.items() if group and name not in known}
    named = parse_names("--kernel", values, [*known, *groups])
    return tuple(dict.fromkeys(kernel for name in named for kernel in groups.get(name, [name])))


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
        return [word.strip() for word in values.split(",")]
    if isinstance(values, Iterable) and not isinstance(values, type):
        return [value for each in values for value in _flattened(each)]
    return [] if values is None else [values]


def _plain(name: str) -> str:
    return name.lower().replace("_", "-")
