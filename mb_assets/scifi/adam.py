"""Adam (Kingma and Ba 2015) on one tensor."""

import torch

_MOMENTUM = 0.9
_MEMORY = 0.98
_EPSILON = 1e-10


class Adam:
    """Updates `values` in place from `gradient`, which the caller fills.

    ``torch.optim`` spends longer on its bookkeeping than these small networks spend on a step.
    """

    def __init__(self, values: torch.Tensor) -> None:
        self.values = values
        self.gradient = torch.zeros_like(values)
        self._mean = torch.zeros_like(values)
        self._square = torch.zeros_like(values)
        self._steps = 0

    def step(self, rate: float) -> None:
        self._steps += 1
        rate *= (1 - _MEMORY**self._steps) ** 0.5 / (1 - _MOMENTUM**self._steps)
        self._mean.lerp_(self.gradient, 1 - _MOMENTUM)
        self._square.lerp_(self.gradient.square_(), 1 - _MEMORY)
        self.values.addcdiv_(self._mean, self._square.sqrt().add_(_EPSILON), value=-rate)
