"""Which cause dominates a point's time. docs/diagnosis.md gives the rules."""

import math
from dataclasses import dataclass
from enum import StrEnum

from arraybench.analysis.environment import gpu_taken
from arraybench.analysis.explain.breakdown import Breakdown
from arraybench.analysis.explain.run_index import RunIndex
from arraybench.modes import GPU, RESIDENT
from arraybench.results.model import Limit, Point, Series

# A loop that costs fewer empty calls than this is not what holds a call up.
_CALLS_IN_A_LOOP = 3
# Twice the bytes, and a cache that they no longer fit, stay below this.
_SLOW_DTYPE_FROM = 5
# A user's function moves its peak memory at least once, and usually about this often.
_USUAL_PASSES = 4
# One core of many gets about this share of the bandwidth. Below it, the counts explain nothing.
_WITHIN_REACH = 0.1
_MEMORY_BUSY_FROM = 0.5
# By how much higher a power of the size the time must grow than the memory.
_STEEPER = 0.5


class Cause(StrEnum):
    TOO_SMALL = "too small"
    TRANSFER = "transfer-bound"
    SEQUENTIAL = "sequential"
    MEMORY = "memory-bound"
    COMPUTE = "compute-bound"
    SLOW_DTYPE = "slow dtype"
    BUSY = "busy card"
    # The work itself, and the run cannot tell which kind.
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Diagnosis:
    cause: Cause
    # What it rests on: a share of the call, of a ceiling or of the card, or a ratio to float32.
    figure: float | None = None


def diagnose(point: Point, parts: Breakdown, around: RunIndex) -> Diagnosis:
    key = point.key
    work = parts.total - parts.fixed - parts.moving if parts.compute is None else parts.compute
    if parts.moving > max(parts.fixed, work):
        return Diagnosis(Cause.TRANSFER, min(1.0, parts.moving / parts.total))
    if around.on_gpu(key) and (taken := gpu_taken(around.run, point)):
        return Diagnosis(Cause.BUSY, taken)
    if parts.fixed >= work:
        empty_s = around.own_ceiling(key.backend, Limit.LATENCY) or 0.0
        in_steps = around.loops(key) and (parts.launch or parts.fixed) >= _CALLS_IN_A_LOOP * empty_s
        share = min(1.0, parts.fixed / parts.total)
        return Diagnosis(Cause.SEQUENTIAL if in_steps else Cause.TOO_SMALL, share)
    resident = around.run.points.get(key._replace(mode=RESIDENT))
    if resident is None or parts.compute is None:
        return Diagnosis(Cause.UNCLEAR)
    return _slow_dtype(resident, around) or _bound(resident, work, around)


def _slow_dtype(point: Point, around: RunIndex) -> Diagnosis | None:
    key = point.key
    usual = around.sibling(key, dtype="float32")
    ratio = (point.median_s or 0.0) / (usual.median_s or math.inf) if usual else None
    if key.dtype in around.run.backends[key.backend].slow_dtypes:
        return Diagnosis(Cause.SLOW_DTYPE, ratio)
    if not around.on_gpu(key):
        return None
    rates = [around.ceilings.best.get((GPU, Limit.MATMUL, d)) for d in ("float32", key.dtype)]
    demand = around.ceilings.demand_of(point)
    if not ratio and demand and demand.least_s["matmul"] > demand.least_s["memory"]:
        # Cards for games have a few units for float64, which shows in their ceilings too.
        fast, slow = (each.value if each else None for each in rates)
        ratio = fast / slow if fast and slow else None
    return Diagnosis(Cause.SLOW_DTYPE, ratio) if ratio and ratio >= _SLOW_DTYPE_FROM else None


def _bound(point: Point, work_s: float, around: RunIndex) -> Diagnosis:
    key, seconds = point.key, point.median_s or 0.0
    if around.steps(key) >= max(2, key.size) and not around.on_gpu(key):
        return Diagnosis(Cause.SEQUENTIAL)
    device = around.run.backends[key.backend].device
    bandwidth = around.ceilings.best.get((device, Limit.MEMORY, None))
    # Each byte that a call holds is written or read at least once.
    held_s = (_held(point) or 0) / bandwidth.value if bandwidth and bandwidth.value else 0.0
    if not point.work or not (demand := around.ceilings.demand_of(point)):
        return _without_counts(point, held_s, work_s, around)

    memory_s, arithmetic_s = demand.least_s["memory"], demand.least_s["matmul"]
    if math.isnan(memory_s + arithmetic_s):
        return Diagnosis(Cause.UNCLEAR)
    if point.work.scratch_bytes:
        memory_s = max(memory_s, held_s)
    if max(memory_s, arithmetic_s) < (around.own_ceiling(key.backend, Limit.LATENCY) or 0.0) / 10:
        return Diagnosis(Cause.SEQUENTIAL if around.loops(key) else Cause.TOO_SMALL)
    if arithmetic_s >= memory_s:
        return Diagnosis(Cause.COMPUTE, arithmetic_s / seconds)
    if memory_s >= _WITHIN_REACH * work_s:
        return Diagnosis(Cause.MEMORY, memory_s / seconds)
    return _by_gpu_counters(point) or Diagnosis(Cause.UNCLEAR, memory_s / seconds)


def _by_gpu_counters(point: Point) -> Diagnosis | None:
    if point.window is None or (busy := point.window.memory_utilisation) is None:
        return None
    return Diagnosis(Cause.MEMORY if busy >= _MEMORY_BUSY_FROM else Cause.COMPUTE)


def _without_counts(point: Point, held_s: float, work_s: float, around: RunIndex) -> Diagnosis:
    if _USUAL_PASSES * held_s >= work_s:
        return Diagnosis(Cause.MEMORY, held_s / (point.median_s or math.inf))
    if found := _by_gpu_counters(point):
        return found
    if around.loops(point.key):
        # On a GPU the launches have been ruled out, and each step may be heavy.
        return Diagnosis(Cause.UNCLEAR if around.on_gpu(point.key) else Cause.SEQUENTIAL)
    return Diagnosis(Cause.COMPUTE if _outgrows_its_memory(point, around) else Cause.UNCLEAR)


def _outgrows_its_memory(point: Point, around: RunIndex) -> bool:
    size, held = point.key.size, _held(point)
    smaller = [p for p in around.series[Series.of(point.key)] if 2 * p.key.size <= size]
    if not smaller or not held or not (held_before := _held(smaller[-1])):
        return False
    slower = (point.median_s or 0.0) / (smaller[-1].median_s or math.inf)
    return bool(slower > held / held_before * (size / smaller[-1].key.size) ** _STEEPER)


def _held(point: Point) -> int | None:
    return point.host_bytes if point.device_bytes is None else point.device_bytes
