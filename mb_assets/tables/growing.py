"""An array that is filled block by block, with no knowledge of its final size."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

# Room that is never written costs only addresses, but `ulimit -v` counts those too.
_MOST_TO_QUADRUPLE = 1 << 22


class GrowingArray:
    """Quicker than joining the blocks at the end, which touches twice the memory."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._room: NDArray[Any] = np.empty(0, dtype)
        self._length = 0

    def extend(self, block: NDArray[Any]) -> None:
        """Append a copy of the block."""
        start, end = self._length, self._length + len(block)
        if end > len(self._room):
            size = 4 * end if end <= _MOST_TO_QUADRUPLE else end + end // 2
            size = max(size, min(64 * end, _MOST_TO_QUADRUPLE))  # which saves the early copies
            filled, self._room = self._room[:start], np.empty(size, self._room.dtype)
            self._room[:start] = filled
        self._room[start:end] = block
        self._length = end

    def finish(self) -> NDArray[Any]:
        """All the blocks as one array, with the spare room given back."""
        self._room.resize(self._length, refcheck=False)
        return self._room
