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
from arraybench.user.pickling import (
    FunctionPickler,
    Omitted,
    code_at,
    load_array,
    load_call,
    load_code,
)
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
        self._unfinished: dict[Path, tuple[Any, tuple[Any, ...]]] = {}

    def save(self, function: FunctionType, arguments: dict[str, Any]) -> Path:
        """Save a call's arguments, or raise `OverLimit` or the pickler's error.

        Return the capture's file, which `add_code` writes. Pickling a large package takes far
        longer than most of its calls, so that waits until the call has proved to matter.
        """
        path, own = self._new_file(".pickle", 0), self._new_file(".arguments", 0)
        self._files[path], code = {path, own}, list[Any]()
        self._unfinished[path] = load_call, (function, code, str(own))
        self._dump(arguments, own, path, UserCode(function), code)
        return path

    def add_code(self, path: Path) -> None:
        """Finish a capture with the user's code that it needs, or raise as `save` does."""
        call = self._unfinished.pop(path)
        self._dump(_Reduced(call), path, path, UserCode(call[1][0]), None)

    def _dump(
        self, value: Any, file: Path, capture: Path, user_code: UserCode, code: list[Any] | None
    ) -> None:
        modules = [each for each in list(sys.modules.values()) if user_code.holds(each)]
        try:
            # Importing them again would repeat their top-level code, and lose the script's changes.
            for module in (each for each in modules if each.__name__ in sys.modules):
                cloudpickle.register_pickle_by_value(module)
            with file.open("wb") as opened:
                _CallPickler(_Limited(opened, file, self), self, capture, modules, code).dump(value)
        except BaseException:
            self.remove(capture)
            raise
        finally:
            for name in cloudpickle.list_registry_pickle_by_value() & {m.__name__ for m in modules}:
                cloudpickle.unregister_pickle_by_value(sys.modules[name])

    def remove(self, path: Path) -> None:
        """Delete a capture, and the arrays that no other one has."""
        self._unfinished.pop(path, None)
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


class _Reduced:
    """Is pickled as a given call."""

    def __init__(self, call: tuple[Any, ...]) -> None:
        self._call = call

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


class _Limited:
    def __init__(self, file: io.BufferedWriter, path: Path, store: CaptureStore) -> None:
        self._file, self._path, self._store = file, path, store

    def write(self, data: Any) -> int:
        self._store.reserve(self._path, memoryview(data).nbytes)
        return self._file.write(data)


class _CallPickler(FunctionPickler):
    def __init__(
        self,
        file: Any,
        store: CaptureStore,
        path: Path,
        modules: list[ModuleType],
        code: list[Any] | None,
    ):
        """With a list for it, the user's `code` is only added to that list."""
        super().__init__(file)
        self._code, self._names = code, {module.__name__ for module in modules}
        self._store, self._path, self._modules = store, path, modules
        # One object answers for its type, since a list may hold very many.
        self._picklable: set[type] = set()

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if self._code is not None and is_code(value) and self._is_users(value):
            self._code.append(value)
            return code_at, (len(self._code) - 1,)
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

    def _is_users(self, code: Any) -> bool:
        name = "__name__" if isinstance(code, ModuleType) else "__module__"
        return getattr(code, name, None) in self._names

    def _can_pickle(self, value: Any) -> bool:
        if is_code(value) or type(value) in self.dispatch_table:
            return True
        with suppress(Exception):
            value.__reduce_ex__(5)
            if super().reducer_override(value) is NotImplemented:
                self._picklable.add(type(value))
            return True
        return super().reducer_override(value) is not NotImplemented
