"""A card that is shared, full, throttled or on a narrow link."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

from arraybench import units
from arraybench.doctor.problem import Problem
from arraybench.system.gpu_counters import IDLE_BELOW, occupancy
from arraybench.system.nvml import Gpu, link_between

_LITTLE_SHARE = 0.25


def gpu_lines(gpus: list[Gpu]) -> Iterator[str]:
    for card in gpus:
        memory, generation = card.ask("MemoryInfo"), card.ask("MaxPcieLinkGeneration")
        facts = (
            card.name,
            memory and f"{units.memory(memory.free)} free of {units.memory(memory.total)}",
            generation and f"PCIe {generation} ×{card.ask('MaxPcieLinkWidth')}",
        )
        yield f"GPU {card.index}: {', '.join(filter(None, facts))}"
    for a, b in combinations(gpus, 2):
        yield f"GPU {a.index} to GPU {b.index}: {link_between(a, b)}"


def sharing_problems(gpus: list[Gpu]) -> Iterator[Problem]:
    """Ask before any worker starts, so that all that is on a card is somebody else's."""
    with ThreadPoolExecutor(max(1, len(gpus))) as pool:
        seen = list(pool.map(lambda card: occupancy(card, 0), gpus))
    is_shared = [bool(each.processes) or (each.utilisation or 0.0) >= IDLE_BELOW for each in seen]
    free = [card for card, shared in zip(gpus, is_shared, strict=True) if not shared]
    for card, others, shared in zip(gpus, seen, is_shared, strict=True):
        # In a container the driver's process ids are the host's, so none is named for `kill`.
        query = f"nvidia-smi -i {card.index} --query-compute-apps=pid,name,used_memory --format=csv"
        remedies = [(query, "then wait for them, or end those that are yours")]
        elsewhere = [each for each in free if each is not card][:1]
        remedies += [(f"arraybench run --device {c.index}", "which is free") for c in elsewhere]
        if shared:
            count = others.processes or 0
            who = f"{count} other processes are" if count > 1 else "another process is"
            busy = (
                ""
                if others.utilisation is None
                else f", which is {100 * others.utilisation:.0f} % busy"
            )
            yield Problem(f"{who} on GPU {card.index}{busy}", remedies)
        if (memory := card.ask("MemoryInfo")) and memory.free < _LITTLE_SHARE * memory.total:
            what = f"only {units.memory(memory.free)} of {units.memory(memory.total)} is free"
            jax = "export XLA_PYTHON_CLIENT_PREALLOCATE=false", "for JAX, which takes 75 % at once"
            yield Problem(f"{what} on GPU {card.index}", [*remedies, jax])


def link_problems(card: Gpu, is_awake: bool) -> Iterator[Problem]:
    """An idle link saves power. Its speed drops within moments, so that is never judged."""
    width, most = card.ask("CurrPcieLinkWidth"), card.ask("MaxPcieLinkWidth")
    slot, own = card.ask("MaxPcieLinkGeneration"), card.ask("GpuMaxPcieLinkGeneration")
    # lspci has four digits for the domain, and NVML eight.
    look = f"sudo lspci -vv -s {card.bus[-12:]} | grep -E 'LnkCap|LnkSta'"
    remedy = look, "to confirm; then reseat the card, or move it to a better slot"
    if is_awake and width and most and width < most:
        what = f"GPU {card.index}'s PCIe link has {width} of {most} lanes, which slows transfers"
        yield Problem(what, [remedy])
    if slot and own and slot < own:
        what = f"GPU {card.index} has PCIe {own} and its slot PCIe {slot}, which slows transfers"
        yield Problem(what, [remedy])


def throttle_problems(card: Gpu) -> Iterator[Problem]:
    smi, reasons = f"nvidia-smi -i {card.index}", card.throttle()
    limit, usual = card.ask("EnforcedPowerLimit"), card.ask("PowerManagementDefaultLimit")
    if limit and usual and limit < usual:
        what = f"GPU {card.index} is limited to {limit // 1000} of its {usual // 1000} W"
        yield Problem.of(what, f"sudo {smi} --power-limit={usual // 1000}")
    if "clock limit" in reasons:
        reasons.remove("clock limit")
        resets = (f"sudo {smi} --reset-{kind}-clocks" for kind in ("gpu", "applications"))
        yield Problem.of(f"GPU {card.index}'s clocks have been set by hand", *resets)
    if reasons:
        remedy = (
            f"{smi} -q -d PERFORMANCE,TEMPERATURE,POWER",
            "then see to its cooling or its power",
        )
        yield Problem(f"GPU {card.index} is throttled: {', '.join(reasons)}", [remedy])
