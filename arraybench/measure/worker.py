"""A worker process: one backend for one round. Run as `worker BACKEND REFERENCES CACHE`."""

import json
import os
import sys
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from arraybench.adapter.base import Backend, Unavailable
from arraybench.adapter.registry import load_backend
from arraybench.measure.bench import Bench
from arraybench.measure.origin import check_origin
from arraybench.measure.protocol import Job, Reply, one_line
from arraybench.measure.quiet import WORKER_DEFAULTS, settle_allocator
from arraybench.measure.references import References
from arraybench.results.model import BackendInfo, Key, Status

Send = Callable[[dict[str, Any]], None]


def main(name: str, references: Path, cache: Path) -> None:
    # Whatever a library prints must not reach the parent as a message.
    channel = os.fdopen(os.dup(1), "w", encoding="utf-8", buffering=1)
    os.dup2(2, 1)

    def send(message: dict[str, Any]) -> None:
        channel.write(json.dumps(message) + "\n")

    backend = _start(name, cache, send)
    if backend is None:
        return
    settle_allocator()
    bench = Bench(backend, References(references), lambda phase: send({"phase": phase}))
    modules = 0
    for line in sys.stdin:
        key, validate = json.loads(line)
        reply = bench.measure(Job(Key(*key), validate))
        if len(sys.modules) != modules:
            try:
                check_origin()
                modules = len(sys.modules)
            except ImportError as error:
                reply = Reply(Status.FAILED, str(error))
        send(asdict(reply))


def _start(name: str, cache: Path, send: Send) -> Backend | None:
    info = BackendInfo(name, "cpu", ["resident"])
    try:
        backend = load_backend(name)
        info = BackendInfo(name, backend.device, list(backend.modes), list(backend.slow_dtypes))
        cache.mkdir(parents=True, exist_ok=True)
        variables = backend.environment(cache)
        os.environ.update(variables)
        description = backend.open()
        check_origin()
    except Unavailable as error:
        refusal = Reply(Status.SKIPPED, one_line(str(error)))
    except Exception as error:
        reason = one_line(f"the backend did not start: {type(error).__name__}: {error}")
        refusal = Reply(Status.FAILED, reason)
    else:
        settings = {key: value.replace(str(cache), "<cache>") for key, value in variables.items()}
        settings |= {key: os.environ[key] for key in WORKER_DEFAULTS if key in os.environ}
        info = replace(
            info,
            device_name=description.device_name,
            versions=description.versions,
            settings={**settings, **description.settings},
        )
        send({"info": asdict(info), "refusal": None})
        return backend
    send({"info": asdict(info), "refusal": asdict(refusal)})
    return None


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
