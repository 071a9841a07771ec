"""The one training loop, for every network and device."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil
from typing import Any, TypeVar

import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch.optim.adam import adam

from mb_assets.deeptoa.profiles import Floats, Indices
from mb_assets.deeptoa.studies import sample_folds, splits

_ADAM: dict[str, Any] = {
    "beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0.0,
    "amsgrad": False, "maximize": False, "fused": True,
}  # fmt: skip
_EPOCHS_BEFORE_SLOWING = 2
_EPOCHS_BEFORE_STOPPING = 8


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to train with Adam.

    Attributes
    ----------
    least_steps
        The fewest steps that count as an epoch, however few the samples.
    penalty
        The factor of the squared weights that a network offers through ``penalised()``.
    validate
        Whether to set a fifth of the samples aside. The rate then halves when accuracy on them
        stalls, training stops when it stays stalled, and the best epoch is kept. Otherwise the
        rate falls linearly to zero.
    """

    epochs: int
    least_steps: int
    batch_size: int
    learning_rate: float
    penalty: float
    validate: bool


class Network(nn.Module):
    """Maps a dense batch of shape (samples, columns) to logits."""

    def on_sparse(self, batch: sparse.csr_array) -> torch.Tensor:
        return self(dense(batch, next(self.parameters()).device))

    def penalised(self) -> Iterator[nn.Parameter]:
        """The parameters under the L2 penalty."""
        yield from ()


N = TypeVar("N", bound=Network)


def dense(values: sparse.csr_array, device: torch.device) -> torch.Tensor:
    return torch.from_numpy(values.astype(np.float32, copy=False).toarray()).to(device)


@torch.no_grad()
def forward(network: Network, values: sparse.csr_array, batch_size: int) -> Floats:
    """The network's output for every row, without dropout."""
    network.eval()
    batches = (values[at : at + batch_size] for at in range(0, values.shape[0], batch_size))
    return torch.cat([network.on_sparse(batch) for batch in batches]).double().cpu().numpy()


def train(
    build: Callable[[], N],
    values: sparse.csr_array,
    classes: Indices,
    weights: Floats,
    *,
    recipe: Recipe,
    rng: np.random.Generator,
    device: torch.device,
) -> N:
    """Minimise cross-entropy on batches drawn in proportion to `weights`.

    `rng` fixes the result; torch's own random state is left as it was.
    """
    gpus = range(torch.cuda.device_count()) if device.type == "cuda" else []
    with (
        torch.random.fork_rng(gpus),
        torch.backends.cudnn.flags(enabled=True, deterministic=True),
        torch.enable_grad(),
    ):
        torch.manual_seed(rng.integers(2**63))
        network = build().to(device)
        _optimise(network, values.astype(np.float32), classes, weights, recipe, rng, device)
    return network.eval()


def _adam(parameters: list[torch.Tensor]) -> Callable[[torch.Tensor, float], None]:
    """One step on a loss. Making a ``torch.optim.Adam`` loads torch's compiler, for seconds."""
    means, squares = ([torch.zeros_like(each) for each in parameters] for _ in range(2))
    steps = [each.new_zeros(()) for each in parameters]

    def descend(loss: torch.Tensor, rate: float) -> None:
        gradients = [each.contiguous() for each in torch.autograd.grad(loss, parameters)]
        with torch.no_grad():
            adam(parameters, gradients, means, squares, [], steps, lr=rate, **_ADAM)

    return descend


def _optimise(
    network: Network,
    values: sparse.csr_array,
    classes: Indices,
    weights: Floats,
    recipe: Recipe,
    rng: np.random.Generator,
    device: torch.device,
) -> None:
    rows: Indices = np.arange(len(classes))
    held_out = None
    if recipe.validate:
        rows, held_out = next(iter(splits(sample_folds(classes, rng))), (rows, rows))
    chances = weights[rows] / weights[rows].sum()
    steps = max(ceil(len(rows) / recipe.batch_size), recipe.least_steps)
    targets = torch.from_numpy(classes)
    descend, rate = _adam(list(network.parameters())), recipe.learning_rate
    best, best_epoch, best_state = -np.inf, 0, network.state_dict()

    for epoch in range(recipe.epochs):
        network.train()
        for batch in rng.choice(rows, (steps, min(recipe.batch_size, len(rows))), p=chances):
            logits = network.on_sparse(values[batch])
            loss = nn.functional.cross_entropy(logits, targets[batch].to(device))
            loss = loss + recipe.penalty * sum(each.square().sum() for each in network.penalised())
            descend(loss, rate)

        if held_out is None:
            rate -= recipe.learning_rate / recipe.epochs
            continue
        chosen = forward(network, values[held_out], recipe.batch_size).argmax(axis=1)
        accuracy = float(np.average(chosen == classes[held_out], weights=weights[held_out]))
        if accuracy >= best:
            best_state = {name: each.clone() for name, each in network.state_dict().items()}
        if accuracy > best:
            best, best_epoch = accuracy, epoch
        elif epoch - best_epoch >= _EPOCHS_BEFORE_STOPPING:
            break
        elif (epoch - best_epoch) % (_EPOCHS_BEFORE_SLOWING + 1) == 0:
            rate /= 2
    network.load_state_dict(best_state)
