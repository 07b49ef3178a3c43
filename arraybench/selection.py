"""Read the selection options as people type them."""

from collections.abc import Iterable
from dataclasses import dataclass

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
    """An empty part selects everything."""

    backends: tuple[str, ...]
    kernels: tuple[str, ...]
    dtypes: tuple[str, ...]
    modes: tuple[str, ...]
    sizes: tuple[int, ...]

    def holds(self, key: Key) -> bool:
        parts = (self.backends, self.kernels, self.dtypes, self.sizes, self.modes)
        return all(not part or value in part for part, value in zip(parts, key, strict=True))

    def with_rivals(self) -> "Selection":
        """Baselines must outlast the selection of backends, kernels and modes."""
        return Selection((), (), self.dtypes, (), self.sizes)


@dataclass(frozen=True)
class RawSelection:
    """The selection options before they are read."""

    backend: list[str] | None
    kernel: list[str] | None
    dtype: list[str] | None
    mode: list[str] | None
    sizes: list[str] | None

    def read(self, backends: Iterable[str], kernels: Iterable[str]) -> Selection:
        return Selection(
            parse_names("--backend", self.backend, backends),
            _kernels(self.kernel, list(kernels)),
            parse_names("--dtype", self.dtype, DTYPES),
            parse_names("--mode", self.mode, MODES),
            parse_sizes(self.sizes),
        )

    def among(self, runs: list[Run]) -> Selection:
        return self.read(
            dict.fromkeys(name for run in runs for name in run.backends),
            dict.fromkeys(key.kernel for run in runs for key in run.points),
        )


def parse_names(option: str, values: list[str] | None, known: Iterable[str]) -> tuple[str, ...]:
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


def _kernels(values: list[str] | None, known: list[str]) -> tuple[str, ...]:
    """A group's name stands for those of its kernels that are known, unless a kernel has it."""
    groups = {name: [k for k in group if k in known] for name, group in GROUPS.items()}
    groups = {name: group for name, group in groups.items() if group and name not in known}
    named = parse_names("--kernel", values, [*known, *groups])
    return tuple(dict.fromkeys(kernel for name in named for kernel in groups.get(name, [name])))


def parse_sizes(values: list[str] | None) -> tuple[int, ...]:
    return tuple(sorted({parse_size(word) for word in split_words("--sizes", values)}))


def split_words(option: str, values: list[str] | None) -> list[str]:
    words = [word.strip() for value in values or () for word in value.split(",") if word.strip()]
    if values and not words:
        raise InputError(f"{option} is empty; give it a value, or leave it out to select all")
    return words


def _plain(name: str) -> str:
    return name.lower().replace("_", "-")
