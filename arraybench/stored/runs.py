"""Reduce each record as it is read, and read it again if its points are needed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

from arraybench.analysis.curves import Curves, Outline, curves_of
from arraybench.analysis.history import Snapshot, snapshot
from arraybench.errors import InputError
from arraybench.results.model import Header, Run
from arraybench.stored.pool import Pool

# It can be pickled and called again, and its run has been through `without_impossible`.
Read = Callable[[], Run]


@dataclass(frozen=True)
class Keep:
    """What to keep of each run besides its curves."""

    # Its snapshot, whose verdicts take as long as reading the record.
    snapshot: bool = False
    # The sizes in that snapshot, or none for all.
    sizes: tuple[int, ...] = ()


@dataclass(frozen=True)
class StoredRun(Outline):
    """A run whose points have stayed in its record."""

    snapshot: Snapshot | None

    @property
    def header(self) -> Header:
        """Return what was known of the run before it measured anything."""
        return self.run.header


def start_reading(pool: Pool, read: Read, keep: Keep) -> Callable[[], StoredRun]:
    """Start to read a record, and return a function that waits for it or raises its error."""
    reduced = pool.start(partial(_reduced, read, keep))

    @cache
    def finish() -> StoredRun:
        run, curves, kept = reduced()
        return StoredRun(run, curves, partial(_read_again, read, run.header, curves), kept)

    return finish


def _reduced(read: Read, keep: Keep) -> tuple[Run, Curves, Snapshot | None]:
    run = read()
    if keep.snapshot and not keep.sizes:
        whole = snapshot(run)
        return whole.run, whole.curves, whole
    without_points, kept = replace(run, points={}, schedule=None), None
    if keep.snapshot:
        points = {key: point for key, point in run.points.items() if key.size in keep.sizes}
        kept = snapshot(replace(run, points=points))
    return without_points, curves_of(run, without_points), kept


def _read_again(read: Read, header: Header, curves: Curves) -> Run:
    run = read()
    before, now = ({s: c.results for s, c in each.items()} for each in (curves, curves_of(run)))
    if (run.header.id, now) != (header.id, before):
        raise InputError(
            f"the record of run {header.id} was changed while it was read; run the command again"
        )
    return run
