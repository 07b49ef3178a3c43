"""Turn the trials of a user's functions into what the parent plans from."""

from collections.abc import Mapping
from dataclasses import replace

from arraybench.dtypes import DEFAULT_DTYPES
from arraybench.extrapolation import extrapolate
from arraybench.kernels.model import ODD_SIZE
from arraybench.protocol import Declared, Failure, Profile
from arraybench.results.model import Origin, Status
from arraybench.results.work import KernelTraits
from arraybench.runner.kernel_info import KernelInfo

# Over sizes that were found, a backend is followed to calls this slow, or this many times NumPy's.
_SLOWEST_CALL_S, _SLOWEST_FACTOR = 0.25, 4
# Memory holds the backend's copies, the reference's, and the outputs of both.
_COPIES = 3
# Variants go beyond the first's own sizes while it needs no more than this to validate them.
_REFERENCE_SHARE_OF_TIMEOUT, _REFERENCE_BYTES = 1 / 30, 2**31


def infos_of(
    kernels: Mapping[str, Declared],
    replies: Mapping[str, Profile | Failure],
    origin: Origin,
    timeout_s: float,
) -> dict[str, KernelInfo]:
    """Describe each kernel, given the trials of them all and of their first variants."""
    infos = {}
    for name, declared in kernels.items():
        own, first = replies[name], replies[computation := declared.first or name]
        traits = replace(
            origin.traits(name),
            variant_of=declared.first,
            parameters=declared.parameters,
            target=declared.target,
            has_one_size=isinstance(first, Profile) and first.has_one_size,
            draws=isinstance(own, Profile) and own.trial["draws"],
        )
        if isinstance(own, Failure):
            infos[name] = _refused(computation, declared, own.reason, traits, first)
        elif isinstance(first, Failure) or (first.stored and own is not first):
            why = "failed on NumPy" if isinstance(first, Failure) else "returns a stored result"
            reason = (
                f"the variants are validated against {computation}, which {why}; name another first"
            )
            infos[name] = _refused(computation, declared, reason, traits, first)
        elif declared.first:
            others = (replies[n] for n, each in kernels.items() if each.first == declared.first)
            sizes = {size for each in others if isinstance(each, Profile) for size in each.sizes}
            infos[name] = _as_variant(_info_of(computation, own, traits), first, sizes, timeout_s)
        else:
            infos[name] = _info_of(name, own, traits)
    return infos


def _info_of(computation: str, profile: Profile, traits: KernelTraits) -> KernelInfo:
    seconds = extrapolate(profile.tried, profile.seconds)
    peak = extrapolate(profile.tried, profile.peak_bytes)

    def expected_call_s(size: int) -> float:
        return max(_SLOWEST_CALL_S, _SLOWEST_FACTOR * seconds(size))

    def slowest_call_s(size: int) -> float:
        return expected_call_s(min(size, profile.sizes[-1]))

    return KernelInfo(
        computation=computation,
        traits=traits,
        dtypes=tuple(profile.dtypes),
        sizes=tuple(profile.sizes),
        smallest=profile.tried[0],
        relative_time=seconds,
        memory_bytes=lambda size, dtype: _COPIES * peak(size),
        slowest_call_s=None if profile.sizes_given else slowest_call_s,
        expected_call_s=expected_call_s,
        stored=profile.stored,
    )


def _as_variant(own: KernelInfo, first: Profile, sizes: set[int], timeout_s: float) -> KernelInfo:
    """Give a variant the larger sizes of the others too, as far as the first can validate them.

    A backend that is too slow for one of those skips it, as it does with any size.
    """
    seconds = extrapolate(first.tried, first.seconds)
    peak = extrapolate(first.tried, first.peak_bytes)

    def has_a_reference(size: int) -> bool:
        if size <= first.sizes[-1]:
            return size in first.sizes
        is_quick = seconds(size) <= _REFERENCE_SHARE_OF_TIMEOUT * timeout_s
        return is_quick and peak(size) <= _REFERENCE_BYTES

    wanted = {*own.sizes, *(size for size in sizes if size > own.sizes[-1])}
    return replace(
        own,
        dtypes=tuple(first.dtypes),
        sizes=tuple(sorted(filter(has_a_reference, wanted)) or first.sizes),
        smallest=max(own.smallest, first.tried[0]),
        memory_bytes=lambda size, dtype: max(own.memory_bytes(size, dtype), _COPIES * peak(size)),
        reference_s=seconds,
    )


def _refused(
    computation: str,
    declared: Declared,
    reason: str,
    traits: KernelTraits,
    first: Profile | Failure,
) -> KernelInfo:
    """Describe a function that failed its trial, so that the others can still be measured."""
    sizes, dtypes = declared.sizes or [ODD_SIZE], declared.dtypes or DEFAULT_DTYPES
    if isinstance(first, Profile):
        sizes, dtypes = first.sizes, first.dtypes
    return KernelInfo(
        computation=computation,
        traits=traits,
        dtypes=tuple(dtypes),
        sizes=tuple(sizes),
        smallest=sizes[0],
        relative_time=lambda size: 1.0,
        memory_bytes=lambda size, dtype: 0.0,
        slowest_call_s=None if declared.sizes else lambda size: 0.0,
        fault=Failure(Status.FAILED, reason),
    )
