"""The training loops. Nothing inside them waits for the device."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import torch

from mb_assets.scifi.grouping import Grouping
from mb_assets.scifi.network import Networks
from mb_assets.scifi.problem import Problem
from mb_assets.scifi.recipe import Recipe
from mb_assets.scifi.schedule import Phase
from mb_assets.scifi.streams import Noise, Streams

# The logarithm is taken of a sum plus this share of its mean.
LOG_OFFSET = 0.3
_EMPTY_SUM = 1e-6
_VARIANCE_FLOOR = 1e-6


@contextmanager
def lean_torch() -> Iterator[None]:
    """Run without autograd, on one thread.

    The tensors are too small to share out, and a sum that is split among threads would make the
    groups depend on the number of cores.
    """
    n_threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_num_threads(n_threads)


@dataclass(frozen=True)
class Batch:
    """Some samples on the device. Samples run along the last axis."""

    inputs: torch.Tensor
    """(features or fixed inputs, samples)"""
    covariates: torch.Tensor
    """(members, covariates + 1, samples) The last is the constant 1."""
    targets: torch.Tensor
    """(outputs, samples)"""
    weights: torch.Tensor
    """(members, outputs, samples) 0 for a missing target or a validation sample."""


class Trainer:
    """Networks for a batch of members, and the samples that they learn from.

    Parameters
    ----------
    inputs : (samples, columns) array
        Abundances for `learn_groups`, or standardised sums for `learn_function`.
    training : (members, samples) boolean array
    n_sums : int
        How many sums the networks take, beside the covariates.
    """

    def __init__(
        self,
        problem: Problem,
        inputs: np.ndarray,
        training: np.ndarray,
        n_sums: int,
        recipe: Recipe,
        streams: Streams,
    ) -> None:
        n_samples, n_outputs = problem.targets.shape
        self._recipe, self._categorical, self._n_sums = recipe, problem.categorical, n_sums
        n_batches = max(1, round(n_samples / (recipe.batch_size or n_samples)))
        weights = (training[:, :, None] & problem.observed).astype(np.float32)
        weights *= n_batches / np.maximum(weights.sum(axis=(1, 2), keepdims=True), 1)
        if problem.categorical:
            # Half the cross-entropy has about the slope of the regression loss.
            weights *= n_outputs / 2

        def split(values: np.ndarray) -> Iterable[torch.Tensor]:
            tensor = torch.as_tensor(values, dtype=torch.float32, device=streams.device)
            return (part.contiguous() for part in tensor.mT.tensor_split(n_batches, -1))

        # The canonical order is a shuffle, so consecutive rows make a fair minibatch.
        covariates = np.tile(with_constant(problem.covariates), (len(training), 1, 1))
        parts = zip(*map(split, (inputs, covariates, problem.targets, weights)), strict=True)
        self._batches = [Batch(*part) for part in parts]
        self._next_batches = cycle(self._batches)
        width = self._batches[0].targets.shape[1]
        blur = np.r_[
            [recipe.sum_noise] * n_sums, [n_samples**-0.5] * problem.covariates.shape[1], 0
        ]
        self.networks = Networks(len(blur), n_outputs, width, recipe, streams)
        self._blur = Noise(
            streams, lambda rng, size: rng.normal(size=size) * blur[:, None], len(blur), width
        )

    def learn_groups(self, grouping: Grouping, phase: Phase, *, frozen: bool = False) -> None:
        """Train the networks and, unless it is `frozen`, the grouping."""
        for temperature, batch in zip(phase.temperatures, self._next_batches, strict=False):
            membership = grouping.sample(temperature, gated=phase.sparsity is not None)
            scaled = ScaledSums(membership @ batch.inputs, log=self._recipe.log_sums)
            gradient = self._descend(scaled.values, batch, self._recipe.learning_rate)
            if not frozen:
                gradient = scaled.backward(gradient.narrow(1, 0, self._n_sums))
                grouping.learn(gradient @ batch.inputs.T, phase.sparsity)

    def learn_function(self, n_steps: int) -> None:
        """Train the networks on fixed inputs. The rate falls to zero over the second half."""
        for step, batch in zip(range(n_steps), self._next_batches, strict=False):
            rate = self._recipe.learning_rate * min(1, 2 - 2 * step / n_steps)
            self._descend(batch.inputs.expand(len(batch.weights), -1, -1), batch, rate)

    def predict(self, labels: torch.Tensor) -> np.ndarray:
        """(members, samples, outputs) Predictions from the hard groups `labels`."""
        groups = torch.arange(self._n_sums, device=labels.device)
        membership = (labels[:, None] == groups[:, None]).float()
        sums = torch.cat([membership @ batch.inputs for batch in self._batches], 2)
        return self._predict_from(ScaledSums(sums, log=self._recipe.log_sums).values)

    def predict_without_groups(self) -> np.ndarray:
        """(members, samples, outputs) Predictions with every sum held at its mean."""
        weights = self._batches[0].weights
        n_samples = sum(batch.targets.shape[1] for batch in self._batches)
        return self._predict_from(weights.new_zeros(len(weights), self._n_sums, n_samples))

    def _predict_from(self, scaled_sums: torch.Tensor) -> np.ndarray:
        covariates = torch.cat([batch.covariates for batch in self._batches], 2)
        outputs = self.networks.predict(torch.cat([scaled_sums, covariates], 1))
        return (outputs.softmax(1) if self._categorical else outputs).mT.cpu().numpy()

    def _descend(self, scaled_sums: torch.Tensor, batch: Batch, rate: float) -> torch.Tensor:
        """Take one step on the networks, and return the loss's gradient at their inputs."""
        inputs = torch.cat([scaled_sums, batch.covariates], 1)
        outputs = self.networks.forward(inputs.add_(self._blur.next(inputs.shape[2])))
        if self._categorical:
            residuals = outputs.softmax(1).sub_(batch.targets)
        else:
            delta = self._recipe.huber_delta
            residuals = outputs.sub_(batch.targets).clamp_(-delta, delta)
        gradient = self.networks.backward(residuals.mul_(batch.weights))
        self.networks.adam.step(rate)
        return gradient


def with_constant(inputs: np.ndarray) -> np.ndarray:
    """Append the column of ones that stands in for the networks' biases."""
    return np.hstack([inputs, np.ones((len(inputs), 1), inputs.dtype)])


class ScaledSums:
    """(members, groups, samples) sums as the networks see them, standardised over the samples."""

    def __init__(self, sums: torch.Tensor, *, log: bool) -> None:
        self._log, self._n_samples = log, sums.shape[2]
        self._offset = sums.sum(2, keepdim=True).add_(_EMPTY_SUM)
        self._shifted = sums.add_(self._offset, alpha=LOG_OFFSET / self._n_samples)
        self._raw = self._shifted.log() if log else self._shifted * (self._n_samples / self._offset)
        self.values, self._center, self._precision = torch.native_layer_norm(
            self._raw, (self._n_samples,), None, None, _VARIANCE_FLOOR
        )

    def backward(self, gradient: torch.Tensor) -> torch.Tensor:
        """The gradient at the sums, from that at `values`."""
        statistics = (self._center, self._precision)
        gradient = torch.ops.aten.native_layer_norm_backward.default(
            gradient, self._raw, (self._n_samples,), *statistics, None, None, (True, False, False)
        )[0]
        gradient /= self._shifted if self._log else self._offset / self._n_samples
        return gradient.add_(gradient.sum(2, keepdim=True), alpha=LOG_OFFSET / self._n_samples)
