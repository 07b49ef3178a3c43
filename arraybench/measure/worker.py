"""A worker process: one backend for one round. `launch` starts it."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from time import perf_counter
from typing import Any

from arraybench.adapter.base import Backend, Unavailable
from arraybench.adapter.registry import load_backend
from arraybench.measure.bench import Bench
from arraybench.measure.origin import check_origin
from arraybench.measure.protocol import Reply, decode, one_line
from arraybench.measure.quiet import WORKER_DEFAULTS, settle_allocator
from arraybench.measure.references import References
from arraybench.privacy import anonymous
from arraybench.results.model import BackendInfo, Status

Send = Callable[[dict[str, Any]], None]


def main(name: str, references: Path, cache: Path, times: bool, numpy_import_s: float) -> None:
    """A worker that `times` nothing is started only to describe its backend."""
    # Whatever a library prints must not reach the parent as a message.
    channel = os.fdopen(os.dup(1), "w", encoding="utf-8", buffering=1)
    os.dup2(2, 1)

    def send(message: dict[str, Any]) -> None:
        channel.write(json.dumps(message) + "\n")

    def announce(phase: str, advice: str | None = None) -> None:
        send({"phase": phase, "advice": advice})

    backend = _start(name, cache, send, times, numpy_import_s)
    if backend is None:
        return
    settle_allocator()
    bench = Bench(backend, References(references), announce)
    modules = 0
    for line in sys.stdin:
        reply = bench.measure(decode(line))
        if len(sys.modules) != modules:
            try:
                check_origin()
                modules = len(sys.modules)
            except ImportError as error:
                reply = Reply(Status.FAILED, str(error))
        send(asdict(reply))


def _start(
    name: str, cache: Path, send: Send, times: bool, numpy_import_s: float
) -> Backend | None:
    info = BackendInfo(name, "cpu", ["resident"])
    try:
        backend = load_backend(name)
        info = BackendInfo(name, backend.device, list(backend.modes), list(backend.slow_dtypes))
        cache.mkdir(parents=True, exist_ok=True)
        variables = backend.environment(cache)
        os.environ.update(variables)
        began = perf_counter()
        description = backend.open()
        startup_s = numpy_import_s + perf_counter() - began
        check_origin()
    except Unavailable as error:
        refusal = Reply(Status.SKIPPED, one_line(str(error)))
    except Exception as error:
        reason = one_line(f"the backend did not start: {type(error).__name__}: {error}")
        refusal = Reply(Status.FAILED, reason)
    else:
        settings = {key: value.replace(str(cache), "<cache>") for key, value in variables.items()}
        settings |= {key: os.environ[key] for key in WORKER_DEFAULTS if key in os.environ}
        versions = dict(description.versions)
        if not times:
            with suppress(Exception):  # a version that cannot be read is no reason not to measure
                versions |= backend.costly_versions()
        info = replace(
            info,
            device_name=description.device_name,
            versions=versions,
            settings={k: anonymous(v) for k, v in (settings | description.settings).items()},
            cache_bytes=description.cache_bytes,
        )
        send({"info": asdict(info), "refusal": None, "startup_s": startup_s})
        return backend
    send({"info": asdict(info), "refusal": asdict(refusal)})
    return None
