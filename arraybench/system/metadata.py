"""Describe the machine and a run's conditions. The host name is never recorded."""

import os
import platform
import re
from time import monotonic

import psutil

from arraybench.errors import InputError
from arraybench.privacy import anonymous
from arraybench.results.model import Conditions, Machine
from arraybench.system.cgroups import cpu_quota, memory_left
from arraybench.system.cpu import ThreadLimit, cache_bytes, usable_cores
from arraybench.system.cpu_name import cpu_name
from arraybench.system.driver import read_driver
from arraybench.system.gpu_selection import gpu_in_use, slice_in_use

_FILLER = re.compile(r"\((r|tm)\)|@.*|\b(nvidia|cpu|processor|\d+-core)\b")
_ALTERS_A_LIBRARY = re.compile(
    r"(BLIS|CUBLAS|CUPY|GOMP|GOTO|JAX|KMP|MALLOC|MKL|NPY|NUMBA|NUMPY|NVPL|OMP|OPENBLAS|TBB|VECLIB"
    r"|XLA)_\w+|CUDA_(?!HOME|PATH|VERSION)\w+|NVIDIA_TF32_OVERRIDE|(PJRT_)?NPROC|LD_PRELOAD"
    r"|GLIBC_TUNABLES|PYTHONMALLOC"
)
# Variables with these words in their names are left out, since records get published.
_PRIVATE = re.compile(r"ADDRESS|HOST|KEY|PASSWORD|PROXY|SECRET|TOKEN|URL|USER")
_PATH = re.compile(r"(?:[A-Za-z]:(?=\\))?[^\s=:;,]*[/\\](?:(?! -)[^=:;,])*")
_LIBRARY = re.compile(r"lib[\w.+-]+\.so[\d.]*$")
_NOT_BUSY = ("idle", "iowait", "guest", "guest_nice")


def describe_machine(name: str | None = None, devices: dict[str, str] | None = None) -> Machine:
    """Describe this machine's hardware, and name it after that unless it has been given a name.

    `devices` are the variables that choose a GPU. The default name includes the chosen GPU.
    """
    driver, gpu = read_driver(), gpu_in_use(devices)
    used = gpu and gpu.name
    gpus = tuple(sorted(driver.gpus if driver else (), key=lambda each: each != used))
    # A process on a MIG slice can use no other GPU.
    gpus = (part,) if (part := slice_in_use(devices)) else gpus
    cpu, cores = cpu_name(), usable_cores()
    name = name or os.environ.get("ARRAYBENCH_MACHINE", "").strip()
    # It becomes a folder, and asv writes it into its pages as raw HTML.
    if name and not re.fullmatch(r"\w[\w .+-]{0,99}", name):
        raise InputError(
            f"{name!r} cannot name a machine; use up to 100 letters, digits, spaces and . _ + -"
        )
    return Machine(
        name=name or hardware_name(cpu, cores, gpus),
        os=platform.system(),
        arch=platform.machine(),
        cpu=cpu,
        cores=cores,
        memory_gb=round(psutil.virtual_memory().total / 2**30),
        gpu=", ".join(gpus) or None,
        gpu_driver=driver.version if driver else None,
    )


def hardware_name(cpu: str, cores: int, gpus: tuple[str, ...]) -> str:
    """Build a machine's name from its first GPU, its CPU and its cores, as in "amd-epyc-2c"."""
    text = " ".join((*gpus[:1], cpu)).lower()
    return "-".join((*re.findall(r"[a-z0-9]+", _FILLER.sub(" ", text)), f"{cores}c"))


def available_memory() -> int:
    """Return the bytes that are free, within any limit of a container, a job or a service."""
    available, left = psutil.virtual_memory().available, memory_left()
    return available if left is None else min(available, left)


def describe_conditions(thread_limit: ThreadLimit, threads_asked: int | None) -> Conditions:
    """Describe a run's threads, quota, cache, load and library variables, with paths masked."""
    variables = {**os.environ, **thread_limit.variables}
    return Conditions(
        threads=len(thread_limit.cores),
        threads_asked=threads_asked,
        cpu_quota=cpu_quota(),
        cpu_cache_bytes=cache_bytes(thread_limit.cores),
        load=round(psutil.getloadavg()[0], 2),
        variables={
            name: anonymous(_PATH.sub(_without_folders, variables[name]))
            for name in sorted(variables)
            if _ALTERS_A_LIBRARY.fullmatch(name) and not _PRIVATE.search(name)
        },
    )


def _without_folders(path: re.Match[str]) -> str:
    library = _LIBRARY.search(path[0])
    return library[0] if library else "<path>"


class LoadMeter:
    """A meter of other programs' use of some cores. Read it only once the workers have exited."""

    def __init__(self, cores: list[int], earlier_s: float = 0.0) -> None:
        """Start the meter. `earlier_s` is the CPU time that a running worker has already used."""
        self._cores = set(cores)
        self._began, self._others = monotonic(), self._others_seconds() - earlier_s

    def read(self) -> tuple[float, float]:
        """Return the seconds since the meter was made, and the mean cores that others used."""
        seconds = monotonic() - self._began
        # On Windows os.times() leaves children out, so workers would count as other programs.
        if psutil.WINDOWS:
            return seconds, 0.0
        return seconds, round(max(0.0, self._others_seconds() - self._others) / seconds, 2)

    def _others_seconds(self) -> float:
        busy = sum(
            seconds
            for core, times in enumerate(psutil.cpu_times(percpu=True))
            if core in self._cores
            for kind, seconds in times._asdict().items()
            if kind not in _NOT_BUSY
        )
        return float(busy - sum(os.times()[:4]))
