"""GPU memory at fixed addresses, which a CUDA graph needs."""

import sys
from typing import Any

# CuPy's pool rounds each size up to a multiple of this.
_ROUNDING = 512


class Block:
    """One allocation, which cannot go back to CuPy's pool for as long as this object lives."""

    def __init__(self, memory: Any) -> None:
        self.memory = memory

    def references(self) -> int:
        """Count the references to the memory. Each array in it has one, through its pointer."""
        return sys.getrefcount(self.memory)

    def is_free(self) -> bool:
        """Tell whether no array is left in this memory."""
        return self.references() == _UNUSED


_UNUSED = Block(object()).references()


class Blocks:
    """An allocator that keeps what it takes from CuPy's, and reuses it in a fixed order.

    A `MemoryPool` would not do: it frees idle blocks when memory is short, and it may answer
    the same requests with other addresses.
    """

    def __init__(self, cuda: Any) -> None:
        self._pointer = cuda.MemoryPointer
        self._allocate, self._stream = cuda.get_allocator(), cuda.get_current_stream()
        self.kept: list[Block] = []

    def allocate(self, size: int) -> Any:
        """Return a pointer to the first free block that fits without much waste, or a new one."""
        for block in self.kept:
            if size <= block.memory.size <= 2 * size + _ROUNDING and block.is_free():
                return self._pointer(block.memory, 0)
        # The pool has separate memory for each stream, and this is the one that will use it.
        with self._stream:
            pointer = self._allocate(size)
        self.kept.append(Block(pointer.mem))
        return pointer

    def release_free(self) -> None:
        """Give the free blocks back to CuPy's allocator."""
        self.kept = [block for block in self.kept if not block.is_free()]
