"""Have a worker survey a user's functions, and gather what a plan and its workers need of them."""

import difflib
import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from arraybench.adapter.registry import backend_names
from arraybench.errors import InputError
from arraybench.protocol import Profile, SearchSizes
from arraybench.results.model import Origin, Status
from arraybench.runner.kernel_info import KernelInfo, from_profile
from arraybench.runner.worker_process import WorkerProcess
from arraybench.system.cleanup import scratch_folder
from arraybench.system.cpu import limit_threads
from arraybench.user.declare import is_of_family
from arraybench.user.source import Source

# A survey is a dozen calls, each of which may be as slow as a point's.
_LEAST_TIMEOUT_S = 60.0


@dataclass(frozen=True)
class Briefing:
    source: Source
    kernel_infos: dict[str, KernelInfo]
    origin: Origin


def brief(
    source: Source,
    choose: Callable[[list[str]], Iterable[str]] = list,
    sizes: Sequence[int] = (),
    *,
    has_gpu: bool = False,
    timeout_s: float = _LEAST_TIMEOUT_S,
    threads: int | None = None,
) -> Briefing:
    """`choose` picks among the names of the functions. `sizes` replace their own."""
    with (
        scratch_folder() as folder,
        WorkerProcess(
            "numpy", folder, folder, limit_threads(threads), source=source.save(folder)
        ) as worker,
    ):

        def ask(request: SearchSizes) -> Any:
            reply = worker.measure(request, max(timeout_s, _LEAST_TIMEOUT_S))
            if reply.status is not Status.OK:
                raise InputError(reply.reason)
            return reply.found

        contents = ask(SearchSizes())
        ports = {name: contents["ports"][name] for name in choose(list(contents["ports"]))}
        ported = {name: _ported_backends(name, families) for name, families in ports.items()}
        profiles = {name: Profile(**ask(SearchSizes(name, list(sizes), has_gpu))) for name in ports}

    odd_sizes = {name: profile.odd_size for name, profile in profiles.items()}
    source = replace(source, texts=source.texts | contents["texts"], odd_sizes=odd_sizes)
    kernel_infos = {name: from_profile(profile, name) for name, profile in profiles.items()}
    loops = [name for name in contents["loops"] if name in kernel_infos]
    origin = Origin(source.label, source.args, _digest(source), ported, loops)
    return Briefing(source, kernel_infos, origin)


def _ported_backends(kernel: str, families: list[str]) -> list[str]:
    """A port for a plugin that is not installed is passed over, but a typo is not."""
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
