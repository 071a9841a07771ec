"""Random numbers for a batch of members, each drawn from that member's own stream."""

from collections.abc import Callable, Iterable
from enum import IntEnum

import numpy as np
import torch

Draw = Callable[[np.random.Generator, tuple[int, ...]], np.ndarray]

_WINDOW_POSITIONS = 509


class Stage(IntEnum):
    """The three trainings of one fit."""

    SEARCH = 0
    REFINE = 1
    HEAD = 2


class Streams:
    """One generator per member, keyed by what the member is and never by its place in a batch."""

    def __init__(
        self, seed: int, stage: Stage, members: Iterable[int], device: torch.device
    ) -> None:
        self._generators = [np.random.default_rng([seed, stage, member]) for member in members]
        self.device = device

    def __len__(self) -> int:
        return len(self._generators)

    def draw(self, draw: Draw, *shape: int) -> torch.Tensor:
        """A (members, *shape) tensor."""
        values = np.stack([draw(generator, shape) for generator in self._generators])
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)


class Noise:
    """Fresh noise at every step for the price of a view: a window slides along one long draw."""

    def __init__(self, streams: Streams, draw: Draw, rows: int, width: int) -> None:
        self._values = streams.draw(draw, rows, width + _WINDOW_POSITIONS)
        self._position = 0

    def next(self, width: int) -> torch.Tensor:
        """A (members, rows, width) tensor."""
        self._position = (self._position + 1) % _WINDOW_POSITIONS
        return self._values.narrow(2, self._position, width)
