"""A worker process: one backend for one round. `launch` starts it."""

import json
import os
import sys
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from arraybench.adapter.base import Backend, Unavailable
from arraybench.adapter.multi_device import MultiDevice
from arraybench.adapter.precompile import StartsAhead, traits_of
from arraybench.adapter.registry import load_backend
from arraybench.errors import InputError
from arraybench.kernels.registry import KERNELS
from arraybench.modes import CPU, RESIDENT
from arraybench.privacy import anonymous
from arraybench.protocol import CheckBackend, Reply, SearchSizes, decode, one_line
from arraybench.results.model import BackendInfo, Status
from arraybench.system.import_check import check_imports
from arraybench.system.threads import WORKER_DEFAULTS
from arraybench.worker.backend_checks import run_check
from arraybench.worker.measure_point import PointMeasurer
from arraybench.worker.memory import settle_allocator
from arraybench.worker.validation.reference import References

if TYPE_CHECKING:
    pass


def main(
    name: str,
    references: Path,
    cache: Path,
    purpose: str,
    numpy_import_s: float,
    source: Path | None = None,
) -> None:
    # Whatever a library prints must not reach the parent as a message.
    channel = os.fdopen(os.dup(1), "w", encoding="utf-8", buffering=1)
    os.dup2(2, 1)
    # Nor may a user's code read the parent's requests.
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]

    def send(message: dict[str, Any]) -> None:
        channel.write(json.dumps(message) + "\n")

    def announce(phase: str, advice: str | None = None) -> None:
        send({"phase": phase, "advice": advice})

    backend, hello = _start(name, cache, purpose, numpy_import_s)
    catalogue = None
    if backend and source:
        announce("importing your file", 'put its work under `if __name__ == "__main__":`')
        try:
            catalogue = _load(source, name)
        except InputError as error:
            hello["refusal"] = asdict(Reply(Status.FAILED, one_line(str(error))))
    send(hello)
    if backend is None or hello["refusal"]:
        return
    settle_allocator()
    bench = PointMeasurer(backend, References(references), announce, catalogue or KERNELS)
    modules = 0
    for request in map(decode, requests):
        if isinstance(request, SearchSizes):
            assert catalogue is not None
            announce(
                f"trying {request.kernel} on NumPy", "give smaller sizes, or raise the timeout"
            )
            reply = catalogue.answer(request)
        elif isinstance(request, CheckBackend):
            announce(f"the check of {request.name}", "look for a call that never returns")
            reply = run_check(backend, request.name)
        else:
            reply = bench.measure(request)
        if len(sys.modules) != modules:
            try:
                check_imports()
                modules = len(sys.modules)
            except ImportError as error:
                reply = Reply(Status.FAILED, str(error))
        send(asdict(reply))


def _load(source: Path, backend: str) -> Any:
    # Here, since a run of the built-in kernels starts dozens of workers that need none of it.
    from arraybench.user.source import Source
    from arraybench.worker.user_kernels import UserKernels

    return UserKernels(Source.read(source), backend)


def _start(
    name: str, cache: Path, purpose: str, numpy_import_s: float
) -> tuple[Backend | None, dict[str, Any]]:
    """The backend, if it starts, and the first message to the parent."""
    info = BackendInfo(name, CPU, [RESIDENT])
    try:
        backend = load_backend(name)
        devices = backend.devices if isinstance(backend, MultiDevice) else None
        info = BackendInfo(name, backend.device, list(backend.modes), devices=devices)
        cache.mkdir(parents=True, exist_ok=True)
        variables = backend.environment(cache)
        if purpose in ("compile", "check") and isinstance(backend, StartsAhead):
            variables |= backend.sharing_variables
        os.environ.update(variables)
        began = perf_counter()
        description = backend.open()
        startup_s = numpy_import_s + perf_counter() - began
        check_imports()
        settings = {key: value.replace(str(cache), "<cache>") for key, value in variables.items()}
        settings |= {key: os.environ[key] for key in WORKER_DEFAULTS if key in os.environ}
        versions = dict(description.versions)
        if purpose in ("describe", "check"):
            with suppress(Exception):  # a version that cannot be read is no reason not to measure
                versions |= backend.costly_versions()
        # A plugin's value of another type would leave the whole record unreadable.
        info = replace(
            info,
            slow_dtypes=list(map(str, backend.slow_dtypes)),
            device_name=str(description.device_name),
            versions={str(k): str(v) for k, v in versions.items()},
            settings={
                str(k): anonymous(str(v)) for k, v in (settings | description.settings).items()
            },
            cache_bytes=int(description.cache_bytes or 0) or None,
            tuned_forms=list(map(str, backend.tuned_forms)),
            caveat=str(backend.caveat) if backend.caveat else None,
        )
    except Unavailable as error:
        refusal = Reply(Status.SKIPPED, one_line(str(error)))
    except Exception as error:
        reason = one_line(f"the backend did not start: {type(error).__name__}: {error}")
        refusal = Reply(Status.FAILED, reason)
    else:
        more = {"startup_s": startup_s, "traits": traits_of(backend)}
        return backend, {"info": asdict(info), "refusal": None, **more}
    return None, {"info": asdict(info), "refusal": asdict(refusal)}
