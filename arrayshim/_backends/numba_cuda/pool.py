"""Keeps a call's scratch memory for the next. Numba has no pool, and each of its frees waits for the whole GPU."""

import threading
import weakref
from typing import Any, Callable, List

MOST_BLOCKS, MOST_BYTES = 64, 32 << 20  # that are kept for each GPU
MOST_BLOCKS_OF_A_THREAD = 16  # so that a busy one leaves room for the others


class Lease:
    """The owner of a view of new memory. Once it has gone, later work on its stream may have the memory."""

    __slots__ = ("__weakref__", "block")

    def __init__(self, block: "Block") -> None:
        self.block = block
        block.lease = weakref.ref(self)


class Block:
    __slots__ = ("address", "lease", "memory", "size", "stream", "thread")
    lease: Callable[[], Any]  # a weak reference

    def __init__(self, memory: Any, size: int, stream: Any) -> None:
        self.memory, self.size, self.address = memory, size, memory.device_ctypes_pointer.value
        self.stream = stream  # its identity
        self.thread = threading.get_ident()  # that allocated it

    def is_allocated(self) -> bool:
        try:
            return bool(self.memory.device_pointer)
        except ReferenceError:  # its context has been reset
            return False


class Pool:
    """All threads share it, so it frees only during a call. A thread that is ending may have no context to free in."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._blocks: List[Block] = []  # the newest first
        self._lock = threading.RLock()

    def lease(self, byte_count: int, stream: Any) -> Lease:
        """Return memory for work on the stream with this identity."""
        step = 1 << max(byte_count.bit_length() - 4, 0) if byte_count <= MOST_BYTES else 1
        size = -(-byte_count // step) * step  # so that calls of about one size share blocks
        with self._lock:
            for block in self._blocks:
                if block.size == size and block.stream is stream and block.lease() is None and block.is_allocated():
                    return Lease(block)
        lease = self.lease_once(size, stream)
        if size <= MOST_BYTES:
            thread = lease.block.thread
            with self._lock:
                self._blocks.insert(0, lease.block)
                # A free waits for the GPU, so this list keeps the blocks until the lock is released.
                evicted = [each for each in self._blocks if each.thread == thread][MOST_BLOCKS_OF_A_THREAD:]
                self._blocks = [each for each in self._blocks if each not in evicted]
                total = sum([each.size for each in self._blocks])
                while len(self._blocks) > MOST_BLOCKS or total > MOST_BYTES:
                    evicted.append(self._blocks.pop())
                    total -= evicted[-1].size
        return lease

    def lease_once(self, size: int, stream: Any = None) -> Lease:
        """Return new memory, which is freed when the lease has gone."""
        try:
            return Lease(Block(self._context.memalloc(size), size, stream))
        except Exception:  # an allocator that the user has plugged in has its own errors
            if not self._blocks:
                raise
            with self._lock:
                self._blocks.clear()
        return Lease(Block(self._context.memalloc(size), size, stream))

    def give_away(self, lease: Lease) -> Any:
        """Numba's pointer to the memory, for a result. It may then be used on any stream, so it never comes back."""
        with self._lock:
            if lease.block in self._blocks:
                self._blocks.remove(lease.block)
        return lease.block.memory
