"""GPU libraries that are missing, installed twice or built for another CUDA."""

import re
import shlex
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from importlib.metadata import distributions

from arraybench.adapter.nvidia import Driver
from arraybench.doctor.problem import Problem

_CUPY = re.compile(r"cupy(?:-cuda(\d\d)\w*|-rocm.*)?")
_JAX_PLUGIN = re.compile(r"jax-cuda(\d\d)-(?:plugin|pjrt)")


def installed_packages() -> set[str]:
    names = set()
    for package in distributions():
        with suppress(TypeError, ValueError, KeyError):  # damaged metadata
            names.add(re.sub(r"[-_.]+", "-", package.name).lower())
    return names


def gpu_packages(packages: Collection[str]) -> list[str]:
    return sorted(name for name in packages if _CUPY.fullmatch(name) or _JAX_PLUGIN.fullmatch(name))


def pip(*words: str) -> str:
    """This interpreter's, which the one on the path need not be."""
    return shlex.join([sys.executable, "-m", "pip", *words])


def library_problems(
    packages: Collection[str],
    driver: Driver | None,
    broken: Collection[str],
    asked: Collection[str],
) -> Iterator[Problem]:
    """`broken` are those of the backends `asked` for that did not work, with a card in sight."""
    extra = driver.extra if driver and driver.gpus else None
    major = int(extra.removeprefix("cuda")) if extra else None
    if "cupy" in asked:
        yield from _cupy(sorted(filter(_CUPY.fullmatch, packages)), major, "cupy" in broken)
    if "jax-gpu" in asked and major and "jax" in packages:
        yield from _jax(sorted(filter(_JAX_PLUGIN.fullmatch, packages)), major, "jax-gpu" in broken)


def _cupy(builds: list[str], major: int | None, is_broken: bool) -> Iterator[Problem]:
    if len(builds) > 1:
        kept = f"cupy-cuda{major}x[ctk]" if major else builds[-1]
        what = f"CuPy is installed twice, as {' and '.join(builds)}, which overwrite each other"
        yield Problem.of(what, pip("uninstall", "-y", *builds), pip("install", kept))
    if not major or len(builds) > 1:
        return
    install = pip("install", f"cupy-cuda{major}x[ctk]")
    if not builds:
        yield Problem.of("there is a GPU, and CuPy is not installed", install)
    elif mismatch := _mismatch(_CUPY, builds, major, is_broken):
        yield Problem.of(f"{builds[0]} {mismatch}", pip("uninstall", "-y", *builds), install)
    elif is_broken:
        yield Problem.of("CuPy does not work, perhaps for want of the CUDA libraries", install)


def _jax(plugins: list[str], major: int, is_broken: bool) -> Iterator[Problem]:
    install = pip("install", "--upgrade", f"jax[cuda{major}]")
    if not plugins and is_broken:
        yield Problem.of("there is a GPU, and this jaxlib runs on the CPU only", install)
    elif mismatch := _mismatch(_JAX_PLUGIN, plugins, major, is_broken):
        yield Problem.of(f"JAX's plugin {mismatch}", pip("uninstall", "-y", *plugins), install)
    elif is_broken:
        yield Problem.of("JAX does not work on the GPU; its plugin may not match jaxlib", install)


def _mismatch(pattern: re.Pattern[str], names: list[str], major: int, is_broken: bool) -> str:
    """A driver runs older builds too, so one of those is at fault only if it does not work."""
    built = (int(found[1]) for name in names if (found := pattern.fullmatch(name)) and found[1])
    for other in sorted(built, reverse=True):
        if other > major:
            return f"is built for CUDA {other}, and the driver runs CUDA {major} at most"
        if other < major and is_broken:
            return f"is built for CUDA {other} and does not work here; the driver has CUDA {major}"
    return ""
