"""Read the records in files, folders and pipes as stored runs."""

import re
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from arraybench.analysis.ceilings import without_impossible
from arraybench.results.model import Run
from arraybench.results.reader import gather, parse, record_files
from arraybench.results.text import read_text
from arraybench.stored.pool import reading_pool
from arraybench.stored.runs import Keep, StoredRun, start_reading

# Fewer bytes than this are read sooner than other processes start.
POOL_FROM_BYTES = 20_000_000
# Even where such a path leads to a file, it means another one in another process.
_DESCRIPTOR = re.compile(r"/dev/stdin|/(dev|proc/[\w-]+)/fd/\d+")


@dataclass(frozen=True)
class _File:
    """A record as long as it was when it was found, since a run may still be adding to it."""

    path: Path
    length: int

    def __call__(self) -> Run:
        return without_impossible(parse(self.path, read_text(self.path, self.length)))


@dataclass(frozen=True)
class _Piped:
    """A record that could be read only once."""

    path: Path
    text: str

    def __call__(self) -> Run:
        return without_impossible(parse(self.path, self.text))


class RecordFiles:
    """Reads each record once, however often it is asked for."""

    def __init__(self, warn: Callable[[str], None], keep: Keep | None = None) -> None:
        self._warn, self._keep = warn, keep or Keep()
        self._read: dict[Path, StoredRun] = {}
        self._passed_over: set[str] = set()

    def runs_in(self, paths: Iterable[Path]) -> list[StoredRun]:
        """Return the runs in these paths, apart from those of `advise`."""
        return self.without_advice(self.all_runs_in(paths))

    def without_advice(self, runs: list[StoredRun]) -> list[StoredRun]:
        """Leave out the runs of `advise`, whose sizes belong to one script, and say so once."""
        new = [each for each in runs if each.run.script and each.header.id not in self._passed_over]
        self._passed_over.update(each.header.id for each in new)
        if new:
            path = next(path for path, each in self._read.items() if each is new[-1])
            which = "it" if len(new) == 1 else "the newest"
            self._warn(
                f"passed over: {len(new)} record{'s' * (len(new) > 1)} of `advise`; to show "
                f"{which}: {shlex.join(['arraybench', 'report', str(path)])}"
            )
        return [each for each in runs if not each.run.script]

    def all_runs_in(self, paths: Iterable[Path]) -> list[StoredRun]:
        """Return the runs that `read_runs` would, with the same warnings and errors."""
        found = list(record_files(paths))
        new = (path for path, _ in found if path not in self._read)
        files = [_File(path, path.stat().st_size) for path in filter(_is_plain_file, new)]
        with reading_pool(sum(file.length for file in files) >= POOL_FROM_BYTES) as pool:
            started = {file.path: start_reading(pool, file, self._keep) for file in files}

            def read(path: Path) -> StoredRun:
                if path not in self._read:
                    self._read[path] = (
                        started.get(path)
                        or start_reading(pool, _Piped(path, read_text(path)), self._keep)
                    )()
                return self._read[path]

            return gather(found, read, self._warn)


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not _DESCRIPTOR.fullmatch(path.absolute().as_posix())
