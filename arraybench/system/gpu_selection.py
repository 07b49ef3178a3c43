"""Find which GPUs CUDA will use, and choose among them."""

import os
import re
from collections.abc import Mapping, Sequence

from arraybench.errors import InputError
from arraybench.system.nvml import Gpu, gpus, slice_by_uuid

_VISIBLE, _ORDER = "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"
_BY_BUS = "PCI_BUS_ID"


def visible_gpus(chosen: Mapping[str, str] | None = None) -> list[Gpu] | None:
    """List the GPUs that CUDA will see with the variables `chosen`, in CUDA's order.

    Return None if only CUDA can tell, as with MIG or with different models, which it sorts by
    speed.
    """
    variables, in_order = {**os.environ, **(chosen or {})}, _by_bus()
    is_ordered = variables.get(_ORDER) == _BY_BUS or len({gpu.name for gpu in in_order}) < 2
    if _VISIBLE not in variables:
        return in_order if is_ordered else None
    visible = []
    for word in map(str.strip, variables[_VISIBLE].split(",")):
        if word.startswith("MIG-") or (word.isdecimal() and not is_ordered):
            return None
        if word.isdecimal():
            named = in_order[int(word) : int(word) + 1]
        else:
            named = [gpu for gpu in in_order if _has_uuid(gpu, word)]
        if len(named) != 1:  # CUDA ignores it, and all after it
            break
        visible += named
    return visible


def gpu_in_use(chosen: Mapping[str, str] | None = None) -> Gpu | None:
    """Return the GPU that CUDA will use by default, or None if there is none or it is unknown."""
    return next(iter(visible_gpus(chosen) or ()), None)


def gpus_in_reach(chosen: Mapping[str, str] | None = None) -> list[Gpu]:
    """List the GPUs that CUDA may use: the visible ones, or all if only CUDA can tell."""
    visible = visible_gpus(chosen)
    return gpus() if visible is None else visible


def slice_in_use(chosen: Mapping[str, str] | None = None) -> str | None:
    """Return the name of the MIG slice that CUDA will use, or None if it uses a whole GPU."""
    word = {**os.environ, **(chosen or {})}.get(_VISIBLE, "").split(",")[0].strip()
    if word.startswith("MIG-"):
        among = gpus()
        # NVML knows both forms of a slice's UUID, and CUDA also accepts the start of one.
        slices = (part for gpu in among for part in gpu.slices())
        part = slice_by_uuid(word) or next((s for s in slices if _has_uuid(s, word)), None)
    else:
        # In a container the variable is unset, and NVML shows only the container's slices.
        among = gpus_in_reach(chosen)
        if (part := next((each for gpu in among for each in gpu.slices()), None)) is None:
            return None
    if part:
        return part.name if "MIG" in part.name else f"{part.name} MIG"
    return f"{among[0].name} MIG" if among else None


def choose_devices(words: Sequence[str]) -> dict[str, str]:
    """Return the variables that confine workers to these GPUs, given by number or UUID."""
    if not words:
        return {}
    in_order = _by_bus()
    if not in_order:
        raise InputError("--device is given, but no NVIDIA GPU was found; see `arraybench doctor`")
    # A scheduler hides the GPUs of other jobs, so those stay hidden.
    allowed = visible_gpus() if _VISIBLE in os.environ else in_order
    if allowed is None:
        raise InputError(f"--device cannot tell which GPUs {_VISIBLE} means; give only one of them")
    numbers = [gpu.index for gpu in in_order]
    places = dict.fromkeys(numbers.index(_named(word, allowed).index) for word in words)
    # Use positions and not UUIDs, since these variables are published in the record.
    return {_ORDER: _BY_BUS, _VISIBLE: ",".join(map(str, places))}


def names_several(chosen: Mapping[str, str]) -> bool:
    """Tell whether the variables from `choose_devices` select more than one GPU."""
    return "," in chosen.get(_VISIBLE, "")


def _named(word: str, allowed: list[Gpu]) -> Gpu:
    number = re.fullmatch(r"(?:gpu[ :]?)?([0-9]{1,4})", word, re.I)
    named = [c for c in allowed if (number and c.index == int(number[1])) or _has_uuid(c, word)]
    if len(named) != 1:
        offers = ", ".join(f"{gpu.index} ({gpu.name})" for gpu in allowed)
        remedy = f"choose from {offers}" if allowed else f"{_VISIBLE} hides every GPU: unset it"
        raise InputError(f"--device has no {word!r}; {remedy}")
    return named[0]


def _has_uuid(gpu: Gpu, start: str) -> bool:
    return start.startswith(("GPU-", "MIG-")) and str(gpu.ask("UUID")).startswith(start)


def _by_bus() -> list[Gpu]:
    return sorted(gpus(), key=lambda gpu: gpu.bus)
