"""Save a function, all that it refers to and its arguments, within a limit on the disk space."""

import io
import marshal
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from arraybench.adapter.user_code import UserCode, is_code
from arraybench.user.pickling import FunctionPickler, Omitted, load_array, load_code
from arraybench.worker.script.array_versions import checksum
from arraybench.worker.script.signatures import is_array, sample_of
from arraybench.worker.script.variables import imports_of

# A smaller array is not worth a file of its own.
_LEAST_SHARED_BYTES = 2**16


class OverLimit(Exception):
    """A capture would take more disk space than is left."""


class CaptureStore:
    """Keeps captures in a folder. An array that several of them have is stored once."""

    def __init__(self, folder: Path, limit_bytes: int, original: Callable[[CodeType], CodeType]):
        self._folder, self.limit_bytes, self.original = folder, limit_bytes, original
        self._numbers = count()
        self._bytes: dict[Path, int] = {}
        # The files that each capture needs, and the file of each version of an array.
        self._files: dict[Path, set[Path]] = {}
        self._arrays: dict[Any, Path] = {}

    def save(self, function: FunctionType, arguments: dict[str, Any]) -> Path:
        """Save one call and return its file, or raise `OverLimit` or the pickler's error."""
        path = self._new_file(".pickle", 0)
        self._files[path] = {path}
        modules = [each for each in list(sys.modules.values()) if UserCode(function).holds(each)]
        try:
            # Importing them again would repeat their top-level code, and lose the script's changes.
            for module in (each for each in modules if each.__name__ in sys.modules):
                cloudpickle.register_pickle_by_value(module)
            with path.open("wb") as file:
                _CallPickler(_Limited(file, path, self), self, path, modules).dump(
                    (function, arguments)
                )
        except BaseException:
            self.remove(path)
            raise
        finally:
            for name in cloudpickle.list_registry_pickle_by_value() & {m.__name__ for m in modules}:
                cloudpickle.unregister_pickle_by_value(sys.modules[name])
        return path

    def remove(self, path: Path) -> None:
        """Delete a capture, and the arrays that no other one has."""
        for file in self._files.pop(path).difference(*self._files.values()):
            del self._bytes[file]
            file.unlink(missing_ok=True)

    def reserve(self, path: Path, nbytes: int) -> None:
        """Count more bytes of a file, or raise `OverLimit`."""
        if sum(self._bytes.values()) + nbytes > self.limit_bytes:
            raise OverLimit
        self._bytes[path] = self._bytes.get(path, 0) + nbytes

    def reduce_array(self, array: Any, capture: Path) -> tuple[Any, ...]:
        """Store the memory under an array, and return how to build it again with its strides."""
        from arraybench.adapter.strides import copy_with_strides, underlying

        if any(stride % array.itemsize for stride in array.strides):
            array = copy_with_strides(array)
        memory, first, _ = underlying(array)
        data = memory.view("uint8")
        version = data.ctypes.data, checksum(data), sample_of(data, 4096)
        if self._arrays.get(version) not in self._bytes:
            self._arrays[version] = self._new_file(".bin", data.size)
            self._files[capture].add(self._arrays[version])
            self._arrays[version].write_bytes(data.data)
        self._files[capture].add(file := self._arrays[version])
        return load_array, (str(file), array.dtype, array.shape, array.strides, first)

    def _new_file(self, suffix: str, nbytes: int) -> Path:
        self.reserve(path := self._folder / f"{next(self._numbers)}{suffix}", nbytes)
        return path


class _Limited:
    def __init__(self, file: io.BufferedWriter, path: Path, store: CaptureStore) -> None:
        self._file, self._path, self._store = file, path, store

    def write(self, data: Any) -> int:
        self._store.reserve(self._path, memoryview(data).nbytes)
        return self._file.write(data)


class _CallPickler(FunctionPickler):
    def __init__(self, file: Any, store: CaptureStore, path: Path, modules: list[ModuleType]):
        super().__init__(file)
        self._store, self._path, self._modules = store, path, modules
        # One object answers for its type, since a list may hold very many.
        self._picklable: set[type] = set()

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind is CodeType:
            code = self._store.original(value)
            return load_code, (marshal.dumps(code), imports_of(code))
        if kind is ModuleType and value in self._modules:
            skipped = ("__builtins__", "__loader__", "__spec__")
            state = {name: each for name, each in vars(value).items() if name not in skipped}
            return ModuleType, (value.__name__,), state
        if is_array(value):
            is_plain = kind.__name__ in ("ndarray", "memmap") and not value.dtype.hasobject
            if is_plain and value.nbytes >= _LEAST_SHARED_BYTES:
                return self._store.reduce_array(value, self._path)
        elif kind in self._picklable:
            return NotImplemented
        elif issubclass(kind, io.IOBase) or not self._can_pickle(value):
            # It may be in a module or an object of which the function uses only other parts.
            return Omitted, (kind.__name__,)
        return super().reducer_override(value)

    def _can_pickle(self, value: Any) -> bool:
        if is_code(value) or type(value) in self.dispatch_table:
            return True
        with suppress(Exception):
            value.__reduce_ex__(5)
            if super().reducer_override(value) is NotImplemented:
                self._picklable.add(type(value))
            return True
        return super().reducer_override(value) is not NotImplemented
