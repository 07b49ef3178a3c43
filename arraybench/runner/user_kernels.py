"""Have a worker load a user's functions and try them, so that the parent can plan their run."""

import difflib
import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from time import monotonic

from arraybench.adapter.registry import backend_names
from arraybench.errors import InputError
from arraybench.protocol import Failure, ListKernels, Profile, SearchSizes
from arraybench.results.model import Origin
from arraybench.runner.kernel_info import KernelSet
from arraybench.runner.plan import RunOptions
from arraybench.runner.user_infos import infos_of
from arraybench.runner.worker_process import START_TIMEOUT_S, WorkerProcess
from arraybench.system.cleanup import scratch_folder
from arraybench.system.cpu import limit_threads
from arraybench.user.declare import is_of_family
from arraybench.user.source import Source


def load_kernels(
    source: Source,
    options: RunOptions,
    choose: Callable[[list[str]], Iterable[str]] = list,
    sizes: Sequence[int] = (),
) -> KernelSet:
    """Describe the kernels that `choose` picks by name. `sizes` replace their own."""
    limit, has_gpu = limit_threads(options.threads), bool(options.machine.gpu)
    deadline = monotonic() + options.budget_s
    with (
        scratch_folder() as folder,
        WorkerProcess(
            "numpy", folder, folder, limit, "time", source.save(folder), deadline
        ) as worker,
    ):
        if isinstance(listed := worker.ask(ListKernels(), START_TIMEOUT_S), Failure):
            raise InputError(listed.reason)
        names = list(choose(list(listed.functions)))
        # A first variant is the others' reference, even if it is not to be measured.
        firsts = (listed.functions[name].first or name for name in names)
        tried = {name: listed.functions[name] for name in (*firsts, *names)}
        chosen = {name: tried[name] for name in names}
        ports = {name: _ported_backends(name, each.ports) for name, each in chosen.items()}
        requests = (SearchSizes(name, list(sizes), has_gpu, options.timeout_s) for name in tried)
        replies = {each.kernel: worker.ask(each, options.timeout_s) for each in requests}
    profiles = {name: each for name, each in replies.items() if isinstance(each, Profile)}
    texts = {file: text for p in profiles.values() for file, text in p.files.texts.items()}
    digests = {digest for each in profiles.values() for digest in each.files.digests.values()}
    data = dict.fromkeys(file for each in profiles.values() for file in each.files.data)
    digest = _digest(source, list(texts.values()), [*sorted(digests), *(d for _, d in data)])
    loops = [name for name, each in chosen.items() if each.has_a_loop]
    origin = Origin(source.label, source.public_args, digest, ports, loops, _by_name(data))

    infos = infos_of(chosen, replies, origin, options.timeout_s)
    if all(faults := [info.fault for info in infos.values()]):
        failures = (*(each for each in replies.values() if isinstance(each, Failure)), *faults)
        raise InputError(". Also, ".join(dict.fromkeys(each.reason for each in failures if each)))
    trials = {name: profile.trial for name, profile in profiles.items()}
    source = replace(source, texts=source.texts | texts, trials=trials)
    return KernelSet(infos, tuple(infos), source, origin)


def _by_name(data: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Key the digests by their files' names, with a number where two folders have one name."""
    digests: dict[str, str] = {}
    for name, digest in data:
        digests[f"{name} ({len(digests) + 1})" if name in digests else name] = digest
    return digests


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
    return hashlib.sha256(json.dumps([code, source.public_args, *data]).encode()).hexdigest()[:16]
