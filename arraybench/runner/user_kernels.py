"""Have a worker load a user's functions and try them, so that the parent can plan their run."""

import difflib
import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from arraybench.adapter.registry import backend_names
from arraybench.errors import InputError
from arraybench.extrapolation import extrapolate
from arraybench.protocol import Failure, ListKernels, Profile, Reply, Request, SearchSizes
from arraybench.results.model import Origin
from arraybench.results.work import KernelTraits
from arraybench.runner.kernel_info import KernelInfo, KernelSet
from arraybench.runner.plan import RunOptions
from arraybench.runner.worker_process import WorkerProcess
from arraybench.system.cleanup import scratch_folder
from arraybench.system.cpu import limit_threads
from arraybench.user.declare import is_of_family
from arraybench.user.source import Source

# A search for sizes is a dozen calls, each of which may be as slow as a point's.
_LEAST_TIMEOUT_S = 60.0
# Over sizes that were found, a backend is followed to calls this slow, or this many times NumPy's.
_SLOWEST_CALL_S, _SLOWEST_FACTOR = 0.25, 4
# Memory holds the backend's copies, the reference's, and the outputs of both.
_COPIES = 3


def load_kernels(
    source: Source,
    options: RunOptions,
    choose: Callable[[list[str]], Iterable[str]] = list,
    sizes: Sequence[int] = (),
) -> KernelSet:
    """Describe the functions that `choose` picks by name. `sizes` replace their own."""
    limit, timeout_s = limit_threads(options.threads), max(options.timeout_s, _LEAST_TIMEOUT_S)
    with (
        scratch_folder() as folder,
        WorkerProcess("numpy", folder, folder, limit, source=source.save(folder)) as worker,
    ):

        def ask(request: Request[Reply]) -> Reply:
            if isinstance(reply := worker.ask(request, timeout_s), Failure):
                raise InputError(reply.reason)
            return reply

        found = ask(ListKernels())
        ports = {n: _ported_backends(n, found.ports[n]) for n in choose(list(found.ports))}
        has_gpu = bool(options.machine.gpu)
        profiles = {name: ask(SearchSizes(name, list(sizes), has_gpu)) for name in ports}
    odd_sizes = {name: profile.odd_size for name, profile in profiles.items()}
    source = replace(source, texts=source.texts | found.texts, odd_sizes=odd_sizes)
    loops = [name for name in found.loops if name in ports]
    origin = Origin(source.label, source.args, _digest(source), ports, loops)
    infos = {name: _info_of(name, each, origin.traits(name)) for name, each in profiles.items()}
    return KernelSet(infos, tuple(infos), source, origin)


def _info_of(name: str, profile: Profile, traits: KernelTraits) -> KernelInfo:
    seconds = extrapolate(profile.tried, profile.seconds)
    peak = extrapolate(profile.tried, profile.peak_bytes)

    def slowest_call_s(size: int) -> float:
        return max(_SLOWEST_CALL_S, _SLOWEST_FACTOR * seconds(size))

    return KernelInfo(
        computation=name,
        traits=traits,
        dtypes=tuple(profile.dtypes),
        sizes=tuple(profile.sizes),
        smallest=profile.tried[0],
        relative_time=seconds,
        memory_bytes=lambda size, dtype: _COPIES * peak(size),
        slowest_call_s=None if profile.sizes_given else slowest_call_s,
        fault=profile.fault,
    )


def _ported_backends(kernel: str, families: list[str]) -> list[str]:
    """List the backends with a port. A plugin that is not installed is fine, but a typo is not."""
    installed = backend_names(on_request=True)
    known = {*installed, *(name.partition("-")[0] for name in installed)}
    for family in families:
        close = difflib.get_close_matches(family, known, n=1, cutoff=0.75)
        if close and not any(is_of_family(name, family) for name in installed):
            raise InputError(f"{kernel} has a port for {family!r}; did you mean {close[0]}?")
    return [name for name in installed if any(is_of_family(name, each) for each in families)]


def _digest(source: Source) -> str:
    code = source.pickled or sorted(source.texts.values())
    return hashlib.sha256(json.dumps([code, source.args]).encode()).hexdigest()[:16]
