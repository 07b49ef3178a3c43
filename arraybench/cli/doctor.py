"""The command that checks adapters."""

import sys
import tempfile
from pathlib import Path

from arraybench.adapter.registry import backend_names
from arraybench.cli.options import parse_names
from arraybench.measure.allowance import allow
from arraybench.measure.conformance import CHECKS
from arraybench.measure.plan import DEFAULT_TIMEOUT_S
from arraybench.measure.process import Worker
from arraybench.measure.protocol import Check
from arraybench.report.terminal import Screen


def doctor(typed: list[str] | None) -> int:
    """Returns the exit code. A backend that cannot run here is no fault."""
    names = parse_names("--backend", typed, backend_names(on_request=True)) or backend_names()
    screen, faults = Screen(sys.stdout), 0
    for name in names:
        with (
            tempfile.TemporaryDirectory(prefix="arraybench-") as scratch,
            Worker(name, Path(scratch), Path(scratch), allow(None)) as worker,
        ):
            if refusal := worker.refusal:
                screen.line(f"{name}: {refusal.status}: {refusal.reason}", "bold")
                faults += refusal.status.is_fault
                continue
            versions = (f"{part} {version}" for part, version in worker.info.versions.items())
            screen.line(f"{name}: {', '.join([str(worker.info.device_name), *versions])}", "bold")
            for check in CHECKS:
                reply = worker.measure(Check(check), DEFAULT_TIMEOUT_S)
                screen.line(f"  {reply.status:<6}  {check:<9}  {reply.reason}")
                faults += reply.status.is_fault
    return int(faults > 0)
