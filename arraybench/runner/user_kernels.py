"""Have a worker load a user's functions and try them, so that the parent can plan their run."""

import difflib
import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from arraybench.adapter.registry import backend_names
from arraybench.errors import InputError
from arraybench.extrapolation import extrapolate
from arraybench.kernels.model import ODD_SIZE
from arraybench.protocol import Declared, Failure, ListKernels, Profile, SearchSizes
from arraybench.results.model import Origin, Status
from arraybench.results.work import KernelTraits
from arraybench.runner.kernel_info import KernelInfo, KernelSet
from arraybench.runner.plan import RunOptions
from arraybench.runner.worker_process import START_TIMEOUT_S, WorkerProcess
from arraybench.system.cleanup import scratch_folder
from arraybench.system.cpu import limit_threads
from arraybench.user.declare import is_of_family
from arraybench.user.source import Source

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
    limit, has_gpu = limit_threads(options.threads), bool(options.machine.gpu)
    with (
        scratch_folder() as folder,
        WorkerProcess("numpy", folder, folder, limit, source=source.save(folder)) as worker,
    ):
        if isinstance(listed := worker.ask(ListKernels(), START_TIMEOUT_S), Failure):
            raise InputError(listed.reason)
        chosen = {name: listed.functions[name] for name in choose(list(listed.functions))}
        ports = {name: _ported_backends(name, each.ports) for name, each in chosen.items()}
        requests = (SearchSizes(name, list(sizes), has_gpu, options.timeout_s) for name in chosen)
        replies = {each.kernel: worker.ask(each, options.timeout_s) for each in requests}
    profiles = {name: each for name, each in replies.items() if isinstance(each, Profile)}
    refusals = {name: each for name, each in replies.items() if isinstance(each, Failure)}
    if not profiles:
        raise InputError("\n".join(dict.fromkeys(each.reason for each in refusals.values())))

    texts = {file: text for p in profiles.values() for file, text in p.files.texts.items()}
    data = {digest for each in profiles.values() for digest in each.files.digests.values()}
    digest = _digest(source, list(texts.values()), sorted(data))
    loops = [name for name, each in chosen.items() if each.has_a_loop]
    origin = Origin(source.label, source.args, digest, ports, loops)
    infos = {
        name: _info_of(name, reply, origin.traits(name))
        if isinstance(reply, Profile)
        else _refused(name, chosen[name], reply, origin.traits(name))
        for name, reply in replies.items()
    }
    trials = {name: profile.trial for name, profile in profiles.items()}
    source = replace(source, texts=source.texts | texts, trials=trials)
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
        expected_call_s=slowest_call_s,
        fault=Failure(Status.WRONG, profile.fault) if profile.fault else None,
        stored=profile.stored,
    )


def _refused(name: str, declared: Declared, failure: Failure, traits: KernelTraits) -> KernelInfo:
    """Describe a function that failed its trial, so that the others can still be measured."""
    sizes = tuple(declared.sizes) or (ODD_SIZE,)
    return KernelInfo(
        computation=name,
        traits=traits,
        dtypes=tuple(declared.dtypes),
        sizes=sizes,
        smallest=sizes[0],
        relative_time=lambda size: 1.0,
        memory_bytes=lambda size, dtype: 0.0,
        slowest_call_s=None if declared.sizes else lambda size: 0.0,
        fault=Failure(Status.FAILED, failure.reason),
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


def _digest(source: Source, texts: list[str], data: list[str]) -> str:
    # A file that needs nothing else keeps the digest that stored records have for it.
    code = [source.pickled, *sorted(texts)] if source.pickled else sorted(texts)
    return hashlib.sha256(json.dumps([code, source.args, *data]).encode()).hexdigest()[:16]
