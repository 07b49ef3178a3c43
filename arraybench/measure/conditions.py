"""What, besides the code and the hardware, can change a run's times."""

import os
import re
from time import monotonic

import psutil

from arraybench.measure.allowance import Allowance
from arraybench.measure.cpu import cache_bytes, cpu_quota
from arraybench.privacy import anonymous
from arraybench.results.model import Conditions

_ALTERS_A_LIBRARY = re.compile(
    r"(BLIS|CUBLAS|CUPY|GOMP|GOTO|JAX|KMP|MALLOC|MKL|NPY|NUMBA|NUMPY|NVPL|OMP|OPENBLAS|TBB|VECLIB"
    r"|XLA)_\w+|CUDA_(?!HOME|PATH|VERSION)\w+|NVIDIA_TF32_OVERRIDE|(PJRT_)?NPROC|LD_PRELOAD"
    r"|GLIBC_TUNABLES|PYTHONMALLOC"
)
# Records get published.
_PRIVATE = re.compile(r"ADDRESS|HOST|KEY|PASSWORD|PROXY|SECRET|TOKEN|URL|USER")
_PATH = re.compile(r"(?:[A-Za-z]:(?=\\))?[^\s=:;,]*[/\\](?:(?! -)[^=:;,])*")
_LIBRARY = re.compile(r"lib[\w.+-]+\.so[\d.]*$")
_AT_REST = ("idle", "iowait", "guest", "guest_nice")


def describe_conditions(allowance: Allowance, threads_asked: int | None) -> Conditions:
    variables = {**os.environ, **allowance.variables}
    return Conditions(
        threads=len(allowance.cores),
        threads_asked=threads_asked,
        cpu_quota=cpu_quota(),
        cpu_cache_bytes=cache_bytes(allowance.cores),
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
    """How busy other programs keep some cores. Read it once the workers have been waited for."""

    def __init__(self, cores: list[int]) -> None:
        self._cores = set(cores)
        self._began, self._others = monotonic(), self._others_seconds()

    def read(self) -> tuple[float, float]:
        """The seconds since it was made, and the cores' worth that others took of them."""
        seconds = monotonic() - self._began
        # There os.times() leaves children out, so our workers would pass for other programs.
        if psutil.WINDOWS:
            return seconds, 0.0
        return seconds, round(max(0.0, self._others_seconds() - self._others) / seconds, 2)

    def _others_seconds(self) -> float:
        busy = sum(
            seconds
            for core, times in enumerate(psutil.cpu_times(percpu=True))
            if core in self._cores
            for kind, seconds in times._asdict().items()
            if kind not in _AT_REST
        )
        return float(busy - sum(os.times()[:4]))
