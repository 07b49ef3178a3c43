"""A user's kernels, as one worker sees them."""

import hashlib
import sys
from dataclasses import replace
from pathlib import Path

import msgspec

from arraybench.adapter.user_code import has_a_loop
from arraybench.errors import InputError
from arraybench.kernels.model import ODD_SIZE, Kernel
from arraybench.privacy import one_line
from arraybench.protocol import Declared, Failure, Files, KernelList, Profile, SearchSizes
from arraybench.results.model import Status
from arraybench.user.dependencies import Dependencies
from arraybench.user.listing import Listing
from arraybench.user.loading import load
from arraybench.user.source import Source
from arraybench.user.variants import shared_computation
from arraybench.worker.measure_point import Announce
from arraybench.worker.size_search import search_sizes
from arraybench.worker.write_guard import guard_files


class UserKernels(dict[str, Kernel]):
    """Loads a user's code. A kernel is built on first use, so an unselected one does no harm."""

    def __init__(self, source: Path, backend: str) -> None:
        self._source = Source.read(source)
        self.are_captured = bool(self._source.captures)
        if self.are_captured:
            guard_files(source.parent)
        # Only the first trial, which has no sizes yet, looks for the files that are needed.
        paths = (target.path for target in self._source.targets if target.path)
        known = {path: self._source.texts[path] for path in paths}
        self._dependencies = None if self._source.trials else Dependencies(known)
        self._listing = Listing(self._source, load(self._source), backend)
        if self._dependencies:
            self._source.texts.update(self._dependencies.texts())

    def __missing__(self, name: str) -> Kernel:
        call, first = self._listing.call(name), self._listing.entries[name].first or name
        computation, trial = call.kernel.computation, self._source.trials.get(name)
        if first != name:
            theirs = self[first].computation
            computation = shared_computation(self._listing.call(first), theirs, call)
            # A variant may be too slow for the usual odd size, or work only on whole blocks.
            if trial and theirs.odd_size == ODD_SIZE:
                computation = replace(computation, odd_size=trial["odd_size"])
        elif trial:
            computation = replace(computation, **trial)
        self[name] = replace(call.kernel, computation=computation)
        return self[name]

    def describe(self) -> KernelList:
        """List the kernels, with what they declare."""
        return KernelList({name: self._declared(name) for name in self._listing.entries})

    def search_sizes(self, request: SearchSizes, announce: Announce) -> Profile | Failure:
        """Try a function on NumPy, as its own reference, to find the sizes to measure it at."""
        name = request.kernel
        first = self._listing.entries[name].first or name
        try:
            kernel = self._listing.call(name).kernel
            if has_one_size := kernel.computation.has_one_size:
                size = self._listing.call(first).kernel.computation.sizes
                request = msgspec.structs.replace(request, sizes=list(size))
            profile = search_sizes(kernel, request, announce, self._files)
            self._source.trials[name] = profile.trial
            if first in self._source.trials:
                self.__missing__(name)  # refuses a variant that lacks what the first changes
        except InputError as error:
            return Failure(Status.FAILED, one_line(str(error)))
        return msgspec.structs.replace(profile, has_one_size=has_one_size)

    def _declared(self, name: str) -> Declared:
        entry = self._listing.entries[name]
        callee, shared = entry.loaded.callee, self._listing.entries[entry.first or name]
        return Declared(
            ports=list(callee.declared.ports),
            has_a_loop=callee.is_own and has_a_loop(callee.function),
            sizes=list(shared.loaded.callee.declared.sizes),
            dtypes=list(shared.loaded.callee.declared.dtypes),
            parameters=dict(entry.values),
            first=entry.first,
            target=entry.loaded.as_typed,
        )

    def _files(self) -> Files:
        assert self._dependencies is not None
        digests = self._dependencies.data_digests()
        for name in (target.module for target in self._source.targets if target.module):
            # Installed code is not watched, so its version and its module's file stand for it.
            version = getattr(sys.modules.get(name.partition(".")[0]), "__version__", "")
            file = Path(getattr(sys.modules.get(name), "__file__", None) or "")
            content = file.read_bytes() if file.is_file() else b""
            digests[name] = hashlib.sha256(f"{version}".encode() + content).hexdigest()
        return Files(self._dependencies.texts(), digests, self._listing.files.digests())
