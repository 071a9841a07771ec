"""The trainable assignment of features to groups: Gumbel-softmax and the gate."""

import torch

from mb_assets.scifi.adam import Adam
from mb_assets.scifi.recipe import Recipe
from mb_assets.scifi.streams import Noise, Streams

# Bounded logits keep every choice within reach of a later change of mind.
LOGIT_LIMIT = 5.0


class Grouping:
    """For each member, logits over groups and a gate logit for every feature.

    A step samples ``softmax((logits + Gumbel) / temperature)``, equation 5 of the paper. Its gate
    is sampled too, as exactly 0 or 1, and takes the gradient of the sigmoid (straight through).
    The paper's soft gate can be undone by the network, so that closed features still predict.

    Parameters
    ----------
    logits : (members, groups, features) tensor
    gate_logits : (members, 1, features) tensor
    allowed : (members, 1, features) tensor
        0 where a member may not use a feature, else 1.
    """

    def __init__(
        self,
        logits: torch.Tensor,
        gate_logits: torch.Tensor,
        allowed: torch.Tensor,
        recipe: Recipe,
        streams: Streams,
    ) -> None:
        _, self.n_groups, self._n_features = logits.shape
        self.choice, self.gate = Adam(logits), Adam(gate_logits)
        self._allowed, self._recipe = allowed, recipe
        self._gumbel = Noise(
            streams, lambda rng, size: rng.gumbel(size=size), self.n_groups, self._n_features
        )
        self._logistic = Noise(
            streams, lambda rng, size: rng.logistic(size=size), 1, self._n_features
        )

    def sample(self, temperature: float) -> torch.Tensor:
        """A (members, groups, features) membership, remembering what `backward` needs."""
        noisy = self.choice.values + self._gumbel.next(self._n_features)
        self._shares = noisy.div_(temperature).softmax(1)
        if not self._recipe.gate:
            return self._shares * self._allowed
        self._openness = (self.gate.values + self._logistic.next(self._n_features)).sigmoid_()
        return self._shares * self._openness.round().mul_(self._allowed)

    def backward(self, gradient: torch.Tensor, sparsity: float) -> None:
        """Fill the logits' gradients from the membership's, adding `sparsity` per open gate.

        The group logits are taught as if the gate were open, so a closed feature still learns
        which group it would serve. The factor 1 / temperature is left out: Adam ignores scale.
        """
        weighted = gradient.mul_(self._shares)
        total = weighted.sum(1, keepdim=True)
        torch.addcmul(weighted, self._shares, total, value=-1, out=self.choice.gradient)
        if self._recipe.gate:
            slope = torch.addcmul(self._openness, self._openness, self._openness, value=-1)
            torch.mul(total.add_(sparsity), slope, out=self.gate.gradient)

    def step(self) -> None:
        self.choice.step(self._recipe.group_learning_rate)
        self.choice.values.clamp_(-LOGIT_LIMIT, LOGIT_LIMIT)
        if self._recipe.gate:
            self.gate.step(self._recipe.gate_learning_rate)
            self.gate.values.clamp_(-LOGIT_LIMIT, LOGIT_LIMIT)

    def labels(self) -> torch.Tensor:
        """(members, features) The likeliest group of each feature, or -1 where it is gated off."""
        is_open = self._allowed > 0
        if self._recipe.gate:
            is_open &= self.gate.values > 0
        return torch.where(is_open[:, 0], self.choice.values.max(1).indices, -1)
