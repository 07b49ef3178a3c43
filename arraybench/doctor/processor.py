"""Detect settings that slow the CPU libraries."""

import os
from collections.abc import Iterator

from arraybench.doctor.problem import Problem
from arraybench.system.cgroups import cpu_quota
from arraybench.system.cpu import usable_cores, visible_cores

_FORCES_KERNELS = (
    *("OPENBLAS_CORETYPE", "BLIS_ARCH_TYPE"),
    *("MKL_CBWR", "MKL_DEBUG_CPU_TYPE", "MKL_ENABLE_INSTRUCTIONS"),
)


def processor_problems() -> Iterator[Problem]:
    """Yield a problem for a CPU quota, and for each variable that forces certain BLAS kernels."""
    quota, cores = cpu_quota(), len(visible_cores())
    if quota is not None and quota < cores:
        what = (
            f"a CPU quota allows {quota:g} of {cores} cores, and libraries start a thread for each"
        )
        yield Problem(
            what,
            [
                (f"docker update --cpus {cores} CONTAINER", "on a container's host"),
                ("systemctl set-property UNIT CPUQuota=", "for a service"),
                (f"export OMP_NUM_THREADS={usable_cores()}", "or hold your own programs to it"),
            ],
        )
    for name in _FORCES_KERNELS:
        value = os.environ.get(name, "").strip()
        if value and not value.upper().startswith("AUTO"):
            what = f"{name}={value} forces a family of BLAS kernels, which can slow or crash matmul"
            yield Problem.of(what, f"unset {name}")
