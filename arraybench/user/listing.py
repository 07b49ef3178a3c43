"""List the kernels of a user's functions: one for each function and each value of `--param`."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from arraybench.errors import InputError
from arraybench.user.binding import takes
from arraybench.user.building import Call
from arraybench.user.data_files import DataFiles
from arraybench.user.formulas import Values
from arraybench.user.given import Asked, given_by
from arraybench.user.loading import Loaded
from arraybench.user.parameters import Parameters, combinations, kernel_name
from arraybench.user.source import Source


@dataclass(frozen=True)
class Entry:
    """A kernel before it is built."""

    function: str
    loaded: Loaded
    values: Values
    # The kernel that it is validated against, if it is one of several variants.
    first: str | None


class Listing:
    """The kernels of a source on one backend, by name."""

    def __init__(self, source: Source, functions: dict[str, Loaded], backend: str) -> None:
        self._source, self._functions, self._backend = source, functions, backend
        self._calls: dict[str, Call] = {}
        # Data may lie beside a file that declares it.
        beside = (Path(target.path).parent for target in source.targets if target.path)
        copies = Path(source.copies) if source.copies else None
        self.files = DataFiles([Path(source.folder), *beside], copies)
        self._are_variants = source.variants and len(functions) > 1
        groups = [list(functions)] if self._are_variants else [[name] for name in functions]
        self.entries: dict[str, Entry] = {}
        unused = set(source.parameters)
        for group in groups:
            parameters = self._used_by(group)
            unused -= set(parameters)
            for name in group:
                for values in combinations(parameters):
                    first = kernel_name(group[0], values) if self._are_variants else None
                    entry = Entry(name, functions[name], values, first)
                    self.entries[kernel_name(name, values)] = entry
        for name in sorted(unused):
            raise InputError(
                f"--param gives {name}, but nothing uses it; write it in a shape as in --args "
                f"n,{name}, in a scalar as in k={name}, or as a fourth parameter of `inputs`"
            )

    def call(self, name: str) -> Call:
        """Return how a kernel calls its function."""
        if name not in self._calls:
            self._calls[name] = self._call(self.entries[name].function, self.entries[name].values)
        return self._calls[name]

    def _call(self, function: str, values: Values) -> Call:
        callees = [each.callee for each in self._functions.values()]
        callee = self._functions[function].callee
        declared = (callees[0] if self._are_variants else callee).declared
        asked = Asked(self._source.args, values, self._source.dtypes, self.files)
        given = self._functions[function].given or given_by(declared, asked)
        call = Call(function, callee, declared, given, values, self._backend)
        if not self._are_variants:
            return call
        # A variant may have a setting of its own, such as the size of its blocks.
        named = (name for name in call.given.names or () if name and not takes(callee, name))
        return replace(call, left_out=[n for n in named if any(takes(c, n) for c in callees)])

    def _used_by(self, group: Iterable[str]) -> Parameters:
        """Return the parameters that a function, or any of its variants, depends on."""
        first, *_ = group
        parameters = self._functions[first].callee.declared.parameters | self._source.parameters
        if not parameters:
            return {}
        try:
            calls = [self._call(name, combinations(parameters)[0]) for name in group]
            used = {name for call in calls for name in call.parameters_used}
        except InputError:  # its trial reports that
            return parameters
        return {name: values for name, values in parameters.items() if name in used}
