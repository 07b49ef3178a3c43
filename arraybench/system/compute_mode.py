"""Tell what the GPUs' compute modes allow, and explain a refusal."""

import os
import re
from collections.abc import Mapping

from arraybench.system.gpu_selection import gpus_in_reach
from arraybench.system.nvml import Gpu

# CUDA's words for a GPU that admits no further process, and JAX's.
_REFUSED = re.compile("busy or unavailable|DEVICE_UNAVAILABLE|no supported devices found")


def admits_one_process(chosen: Mapping[str, str] | None = None) -> bool:
    """Tell whether processes must take turns on a GPU that CUDA may use."""
    return any(gpu.is_exclusive for gpu in gpus_in_reach(chosen))


def why_closed(gpu: Gpu, was_refused: bool = False) -> str | None:
    """Return why a GPU admits no new process, or None if it admits one.

    In a container NVML may not list the process that holds it, so a refusal counts as one too.
    """
    if gpu.is_prohibited:
        return f"GPU {gpu.index} is in Prohibited mode, which admits no process"
    holders = (gpu.ask("ComputeRunningProcesses") or []) if gpu.is_exclusive else None
    if holders is None or not (holders or was_refused):
        return None
    is_ours = any(holder.pid == os.getpid() for holder in holders)
    who = "the process that called arraybench" if is_ours else "another process"
    return f"GPU {gpu.index} is in Exclusive_Process mode, and {who} holds it"


def is_refusal(reason: str) -> bool:
    """Tell whether a backend's reason for not starting came from `explain_refusal`."""
    return bool(re.match(r"GPU \d+ is in \w+ mode", reason))


def reset_command(gpu: Gpu) -> str:
    """Return the command that lets any number of processes use a GPU."""
    return f"sudo nvidia-smi -i {gpu.index} --compute-mode=DEFAULT"


def explain_refusal(reason: str, chosen: Mapping[str, str] | None = None) -> str | None:
    """Return the cause and remedy if a compute mode kept a library from starting, or else None.

    `reason` is the adapter's "cause; remedy". Its worker must have ended.
    """
    cause, was_refused = reason.partition("; ")[0], bool(_REFUSED.search(reason))
    if cause.endswith("is not installed"):
        return None
    # Most libraries open only the first GPU. One that is known to be closed is the likeliest.
    suspects = gpus_in_reach(chosen)[: None if was_refused else 1]
    for gpu in sorted(suspects, key=lambda gpu: why_closed(gpu) is None):
        if closed := why_closed(gpu, was_refused):
            first = "choose" if gpu.is_prohibited else "wait until it is free, choose"
            remedy = f"{first} another GPU with --device, or run `{reset_command(gpu)}`"
            return f"{closed}; {remedy}. The backend said: {cause}"
    return None
