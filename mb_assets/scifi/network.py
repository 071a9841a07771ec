"""A batch of small networks, one per member, with the backward pass written out.

Tensors are (members, units, samples). Autograd would cost more than the arithmetic at this size;
the tests hold these gradients to it.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch

from mb_assets.scifi.adam import Adam
from mb_assets.scifi.recipe import Recipe
from mb_assets.scifi.streams import Noise, Streams

Layer = tuple[torch.Tensor, torch.Tensor]

_ACTIVATIONS = {"relu": torch.relu_, "gelu": torch.nn.functional.gelu}
_SLOPES: dict[str, Callable[..., torch.Tensor]] = {
    "relu": lambda gradient, before: torch.ops.aten.threshold_backward.default(gradient, before, 0),
    "gelu": torch.ops.aten.gelu_backward.default,
}


def run_layers(
    layers: Sequence[Layer],
    activation: str,
    inputs: torch.Tensor,
    masks: Sequence[torch.Tensor] = (),
) -> tuple[list[torch.Tensor], list[torch.Tensor]]:
    """Each layer's input and output. The last output is the networks'; `masks` drop units out."""
    seen, made = [inputs], []
    for depth, (weight, bias) in enumerate(layers):
        made.append(torch.bmm(weight, seen[-1]).add_(bias))
        if depth < len(layers) - 1:
            hidden = _ACTIVATIONS[activation](made[-1])
            seen.append(hidden * masks[depth] if masks else hidden)
    return seen, made


class Networks:
    """Multilayer perceptrons whose parameters share one buffer, so one Adam step moves all."""

    def __init__(
        self, n_inputs: int, n_outputs: int, batch_size: int, recipe: Recipe, streams: Streams
    ) -> None:
        widths = [n_inputs, *recipe.hidden_layers, n_outputs]
        starts = []
        for fan_in, fan_out in pairwise(widths):
            for columns in (fan_in, 1):
                uniform = streams.draw(lambda rng, size: rng.uniform(-1, 1, size), fan_out, columns)
                starts.append(uniform / fan_in**0.5)
        self._adam = Adam(torch.cat([start.flatten() for start in starts]))
        self.layers = _as_layers(self._adam.values, starts)
        self.gradients = _as_layers(self._adam.gradient, starts)
        self._activation = recipe.activation
        keep = 1 - recipe.dropout
        self._dropout = [
            Noise(streams, lambda rng, size: (rng.random(size) < keep) / keep, width, batch_size)
            for width in recipe.hidden_layers
            if recipe.dropout
        ]

    def predict(self, inputs: torch.Tensor) -> torch.Tensor:
        """The outputs without dropout."""
        return run_layers(self.layers, self._activation, inputs)[1][-1]

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """The outputs in training, remembering what `backward` needs."""
        self._masks = [noise.next(inputs.shape[2]) for noise in self._dropout]
        self._seen, self._made = run_layers(self.layers, self._activation, inputs, self._masks)
        return self._made[-1]

    def backward(self, gradient: torch.Tensor) -> torch.Tensor:
        """Fill `gradients` from the gradient at the outputs, and return that at the inputs."""
        for depth in reversed(range(len(self.layers))):
            of_weight, of_bias = self.gradients[depth]
            torch.bmm(gradient, self._seen[depth].mT, out=of_weight)
            torch.sum(gradient, 2, keepdim=True, out=of_bias)
            gradient = torch.bmm(self.layers[depth][0].mT, gradient)
            if depth:
                if self._masks:
                    gradient *= self._masks[depth - 1]
                gradient = _SLOPES[self._activation](gradient, self._made[depth - 1])
        return gradient

    def step(self, rate: float, decay: float) -> None:
        """One step of Adam with decoupled weight decay."""
        self._adam.values.mul_(1 - rate * decay)
        self._adam.step(rate)


def _as_layers(buffer: torch.Tensor, like: Sequence[torch.Tensor]) -> list[Layer]:
    parts = buffer.split([tensor.numel() for tensor in like])
    views = [part.view_as(tensor) for part, tensor in zip(parts, like, strict=True)]
    return list(zip(views[::2], views[1::2], strict=True))
