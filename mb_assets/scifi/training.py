"""The training loops. Nothing inside them waits for the device."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import torch

from mb_assets.scifi.grouping import Grouping
from mb_assets.scifi.network import Networks
from mb_assets.scifi.problem import Problem
from mb_assets.scifi.recipe import Recipe
from mb_assets.scifi.streams import Noise, Streams

# Residuals beyond this many standard deviations count linearly (Huber's loss).
HUBER_DELTA = 1.5
# The logarithm is taken of a sum plus this share of its mean.
LOG_OFFSET = 0.3
NOISE = 2.0
DECAY = 10.0
_EMPTY_SUM = 1e-6
_VARIANCE_FLOOR = 1e-6


@dataclass(frozen=True)
class Batch:
    """Some samples on the device. Samples run along the last axis."""

    inputs: torch.Tensor
    """(features or fixed inputs, samples)"""
    covariates: torch.Tensor
    """(members, covariates, samples)"""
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
            weights *= n_outputs / 2

        def split(values: np.ndarray) -> Iterable[torch.Tensor]:
            tensor = torch.as_tensor(values, dtype=torch.float32, device=streams.device)
            return (part.contiguous() for part in tensor.mT.tensor_split(n_batches, -1))

        # The canonical order is a shuffle, so consecutive rows make a fair minibatch.
        covariates = np.tile(problem.covariates, (len(training), 1, 1))
        parts = zip(*map(split, (inputs, covariates, problem.targets, weights)), strict=True)
        self._batches = [Batch(*part) for part in parts]
        self._stream = cycle(self._batches)
        width = self._batches[0].targets.shape[1]
        n_inputs = n_sums + problem.covariates.shape[1]
        self.networks = Networks(n_inputs, n_outputs, width, recipe, streams)
        blur = NOISE / n_samples**0.5
        self._blur = Noise(streams, lambda rng, size: rng.normal(0, blur, size), n_inputs, width)
        self._decay = DECAY / n_samples

    def learn_groups(
        self, grouping: Grouping, steps: range, sparsity: float, hold: int = 0
    ) -> None:
        """Train networks and grouping together. `steps` are positions in the annealing."""
        for step, batch in zip(steps, self._stream, strict=False):
            membership = grouping.sample(self._recipe.temperature_at(step))
            scaled = ScaledSums(membership @ batch.inputs, self._recipe.log_sums)
            gradient = self._descend(scaled.values, batch, self._recipe.learning_rate)
            if step - steps.start < hold:
                continue
            gradient = scaled.backward(gradient[:, : self._n_sums])
            grouping.backward(gradient @ batch.inputs.T, sparsity)
            grouping.step()

    def learn_function(self, n_steps: int) -> None:
        """Train the networks on fixed inputs, with a learning rate that falls to zero."""
        for step, batch in zip(range(n_steps), self._stream, strict=False):
            inputs = batch.inputs.expand(len(batch.weights), -1, -1)
            self._descend(
                inputs, batch, self._recipe.learning_rate * min(1, 2 - 2 * step / n_steps)
            )

    def predict(self, labels: torch.Tensor | None = None) -> torch.Tensor:
        """(members, samples, outputs) From the hard groups `labels`, or the fixed inputs."""
        covariates = torch.cat([batch.covariates for batch in self._batches], 2)
        if labels is None:
            inputs = torch.cat([batch.inputs for batch in self._batches], 1)
            inputs = inputs.expand(len(covariates), -1, -1)
        else:
            groups = torch.arange(self._n_sums, device=labels.device)
            membership = (labels[:, None] == groups[:, None]).float()
            sums = torch.cat([membership @ batch.inputs for batch in self._batches], 2)
            inputs = ScaledSums(sums, self._recipe.log_sums).values
        outputs = self.networks.predict(torch.cat([inputs, covariates], 1))
        return (outputs.softmax(1) if self._categorical else outputs).mT

    def _descend(self, inputs: torch.Tensor, batch: Batch, rate: float) -> torch.Tensor:
        """Take one step on the networks, and return the loss's gradient at their inputs."""
        if batch.covariates.shape[1]:
            inputs = torch.cat([inputs, batch.covariates], 1)
        outputs = self.networks.forward(inputs + self._blur.next(inputs.shape[2]))
        if self._categorical:
            outputs = outputs.softmax(1)
        residuals = outputs.sub_(batch.targets).clamp_(-HUBER_DELTA, HUBER_DELTA)
        gradient = self.networks.backward(residuals.mul_(batch.weights))
        self.networks.step(rate, self._decay)
        return gradient


class ScaledSums:
    """Group sums as the networks see them: logarithms, standardised over the samples."""

    def __init__(self, sums: torch.Tensor, log: bool) -> None:
        self._log = log
        self._mean = sums.mean(2, keepdim=True).add_(_EMPTY_SUM)
        self._shifted = torch.add(sums, self._mean, alpha=LOG_OFFSET)
        self._raw = self._shifted.log() if log else self._shifted / self._mean
        self.values, self._center, self._precision = torch.native_layer_norm(
            self._raw, sums.shape[2:], None, None, _VARIANCE_FLOOR
        )

    def backward(self, gradient: torch.Tensor) -> torch.Tensor:
        """The gradient at the sums, from that at `values`."""
        gradient = torch.ops.aten.native_layer_norm_backward.default(
            gradient, self._raw, gradient.shape[2:], self._center, self._precision,
            None, None, (True, False, False),
        )[0]  # fmt: skip
        gradient /= self._shifted if self._log else self._mean
        return gradient.add_(gradient.mean(2, keepdim=True), alpha=LOG_OFFSET)
