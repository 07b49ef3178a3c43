"""What a worker learns of a point beside its time: its memory, its parts and its energy."""

from dataclasses import asdict, replace

from arraybench.adapter.base import Backend, Function
from arraybench.kernels.model import Kernel
from arraybench.measure.dissection import issue_seconds, steady_seconds, transfer_seconds
from arraybench.measure.footprint import Footprint, footprint
from arraybench.measure.modes import Operands, make_call
from arraybench.measure.nvml import Card
from arraybench.measure.protocol import Dissect, Reply, Sustain, Weigh
from arraybench.measure.references import make_inputs
from arraybench.measure.telemetry import sustain
from arraybench.results.gpu import Parts
from arraybench.results.model import Key, Series, Status


class Inspection:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._footprints: dict[Function, Footprint | None] = {}
        self._transfers: dict[str, tuple[float, float]] = {}
        self._timed_small: set[Series] = set()

    def forget(self) -> None:
        """The operands have changed. Until then, kernels that share them share their transfers."""
        self._footprints.clear()
        self._transfers.clear()

    def answer(
        self, job: Weigh | Dissect | Sustain, kernel: Kernel, function: Function, operands: Operands
    ) -> Reply:
        mode = job.key.mode
        if isinstance(job, Dissect):
            parts = self._parts(job.key, kernel, function, operands)
            return Reply(Status.OK, found=None if parts == Parts() else asdict(parts))
        if isinstance(job, Sustain):
            call = make_call(self._backend, function, operands, mode)
            return Reply(Status.OK, found=asdict(sustain(call, Card(job.card))))
        if function not in self._footprints:
            self._footprints[function] = footprint(self._backend, function, operands)
        found = self._footprints[function]
        host, device = found.in_mode(mode) if found else (None, None)
        return Reply(Status.OK, host_bytes=host, device_bytes=device)

    def _parts(self, key: Key, kernel: Kernel, function: Function, operands: Operands) -> Parts:
        backend, parts = self._backend, Parts()
        if key.mode != "resident":
            if key.mode not in self._transfers:
                self._transfers[key.mode] = transfer_seconds(backend, function, operands, key.mode)
            upload_s, download_s = self._transfers[key.mode]
            parts = Parts(upload_s=upload_s, download_s=download_s)
        elif kernel.is_users:  # a built-in kernel declares its steps
            parts = Parts(issue_s=issue_seconds(make_call(backend, function, operands, key.mode)))
        if Series.of(key) in self._timed_small:
            return parts
        self._timed_small.add(Series.of(key))
        # Validation has compiled this size.
        size = kernel.computation.odd_size
        inputs = make_inputs(kernel.computation, key.dtype, size, seed=0)
        small = Operands(backend, inputs, operands.disposable, operands.ported)
        small_s = steady_seconds(make_call(backend, function, small, key.mode))
        return replace(parts, small_size=size, small_s=small_s)
