"""Detect a GPU that is shared, nearly full, throttled or on a slow PCIe link."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

from arraybench import units
from arraybench.doctor.problem import Problem
from arraybench.system.compute_mode import reset_command, why_closed
from arraybench.system.gpu_counters import IDLE_BELOW, occupancy
from arraybench.system.nvml import Gpu, link_between

_LEAST_FREE_SHARE = 0.25


def gpu_lines(gpus: list[Gpu]) -> Iterator[str]:
    """Yield a line for each GPU's memory and PCIe link, and one for each pair's connection."""
    for gpu in gpus:
        memory, generation = gpu.ask("MemoryInfo"), gpu.ask("MaxPcieLinkGeneration")
        facts = (
            gpu.name,
            memory and f"{units.memory(memory.free)} free of {units.memory(memory.total)}",
            generation and f"PCIe {generation} ×{gpu.ask('MaxPcieLinkWidth')}",
            "one process at a time (Exclusive_Process)" * gpu.is_exclusive,
        )
        yield f"GPU {gpu.index}: {', '.join(filter(None, facts))}"
    for a, b in combinations(gpus, 2):
        yield f"GPU {a.index} to GPU {b.index}: {link_between(a, b)}"


def sharing_problems(gpus: list[Gpu]) -> Iterator[Problem]:
    """Yield a problem for each GPU that is closed, is in use or has little free memory.

    Call it before any worker starts, so that every process on a GPU belongs to someone else.
    """
    with ThreadPoolExecutor(max(1, len(gpus))) as pool:
        seen = list(pool.map(lambda gpu: occupancy(gpu, 0), gpus))
    is_shared = [bool(each.processes) or (each.utilisation or 0.0) >= IDLE_BELOW for each in seen]
    free = [
        gpu
        for gpu, shared in zip(gpus, is_shared, strict=True)
        if not (shared or gpu.is_prohibited)
    ]
    for gpu, others, shared in zip(gpus, seen, is_shared, strict=True):
        # In a container the driver's process ids are the host's, so none is named for `kill`.
        query = f"nvidia-smi -i {gpu.index} --query-compute-apps=pid,name,used_memory --format=csv"
        waiting = query, "then wait for them, or end those that are yours"
        remedies = [] if gpu.is_prohibited else [waiting]
        elsewhere = [each for each in free if each is not gpu][:1]
        remedies += [(f"arraybench run --device {c.index}", "which is free") for c in elsewhere]
        if closed := why_closed(gpu):
            reset = reset_command(gpu), "if you manage this machine"
            yield Problem(closed, [*remedies, reset])
        elif shared:
            count = others.processes or 0
            who = f"{count} other processes are" if count > 1 else "another process is"
            share = others.utilisation
            busy = "" if share is None else f", which is {100 * share:.0f} % busy"
            yield Problem(f"{who} on GPU {gpu.index}{busy}", remedies)
        if (memory := gpu.ask("MemoryInfo")) and memory.free < _LEAST_FREE_SHARE * memory.total:
            what = f"only {units.memory(memory.free)} of {units.memory(memory.total)} is free"
            jax = "export XLA_PYTHON_CLIENT_PREALLOCATE=false", "for JAX, which takes 75 % at once"
            yield Problem(f"{what} on GPU {gpu.index}", [*remedies, jax])


def link_problems(gpu: Gpu, is_awake: bool) -> Iterator[Problem]:
    """Yield a problem if a GPU's PCIe link has too few lanes, or its slot is an older generation.

    An idle link saves power, so its width counts only if `is_awake` and its current speed never
    does.
    """
    width, most = gpu.ask("CurrPcieLinkWidth"), gpu.ask("MaxPcieLinkWidth")
    slot, own = gpu.ask("MaxPcieLinkGeneration"), gpu.ask("GpuMaxPcieLinkGeneration")
    # lspci has four digits for the domain, and NVML eight.
    look = f"sudo lspci -vv -s {gpu.bus[-12:]} | grep -E 'LnkCap|LnkSta'"
    remedy = look, "to confirm; then reseat the GPU, or move it to a better slot"
    if is_awake and width and most and width < most:
        what = f"GPU {gpu.index}'s PCIe link has {width} of {most} lanes, which slows transfers"
        yield Problem(what, [remedy])
    if slot and own and slot < own:
        what = f"GPU {gpu.index} has PCIe {own} and its slot PCIe {slot}, which slows transfers"
        yield Problem(what, [remedy])


def throttle_problems(gpu: Gpu) -> Iterator[Problem]:
    """Yield a problem for a lowered power limit, for clocks set by hand, and for throttling."""
    smi, reasons = f"nvidia-smi -i {gpu.index}", gpu.throttle()
    limit, usual = gpu.ask("EnforcedPowerLimit"), gpu.ask("PowerManagementDefaultLimit")
    if limit and usual and limit < usual:
        what = f"GPU {gpu.index} is limited to {limit // 1000} of its {usual // 1000} W"
        yield Problem.of(what, f"sudo {smi} --power-limit={usual // 1000}")
    if "clock limit" in reasons:
        reasons.remove("clock limit")
        resets = (f"sudo {smi} --reset-{kind}-clocks" for kind in ("gpu", "applications"))
        yield Problem.of(f"GPU {gpu.index}'s clocks have been set by hand", *resets)
    if reasons:
        remedy = (
            f"{smi} -q -d PERFORMANCE,TEMPERATURE,POWER",
            "then see to its cooling or its power",
        )
        yield Problem(f"GPU {gpu.index} is throttled: {', '.join(reasons)}", [remedy])
