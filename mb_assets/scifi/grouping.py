"""The trainable assignment of features to groups: Gumbel-softmax and the gate."""

import torch

from mb_assets.scifi.adam import Adam
from mb_assets.scifi.recipe import Recipe
from mb_assets.scifi.streams import Noise, Streams

# Bounded logits keep every choice within reach of a later change of mind.
_LOGIT_LIMIT = 8.0
_GATE_LIMIT = 5.0
_GATE_SHARPNESS = 1.6
_STRETCH = 0.1


class Grouping:
    """For each member, logits over groups and a gate logit for every feature.

    A step samples ``softmax((logits + Gumbel) / temperature)``, equation 5 of the paper. The
    paper's gate is a plain sigmoid, which the network can undo, so that closed features still
    predict. Here the gate is sampled and annealed too, and stretched so that it reaches exactly
    0 and 1: the hard concrete distribution of Louizos, Welling and Kingma (2018).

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
        _, n_groups, self._width = logits.shape
        self.choice, self.gate = Adam(logits), Adam(gate_logits)
        self._allowed, self._recipe = allowed, recipe
        self._lowest, self._span = -_STRETCH * allowed, (1 + 2 * _STRETCH) * allowed
        self._gumbel = Noise(
            streams, lambda rng, size: rng.gumbel(size=size), n_groups, self._width
        )
        self._logistic = Noise(streams, lambda rng, size: rng.logistic(size=size), 1, self._width)

    def sample(self, temperature: float, *, gated: bool) -> torch.Tensor:
        """A (members, groups, features) membership, remembering what `learn` needs."""
        noisy = self.choice.values + self._gumbel.next(self._width)
        self._shares = noisy.div_(temperature).softmax(1)
        if not gated:
            return self._shares * self._allowed
        noisy = self.gate.values + self._logistic.next(self._width)
        self._openness = noisy.mul_(_GATE_SHARPNESS / temperature).sigmoid_()
        return self._shares * torch.addcmul(self._lowest, self._span, self._openness).clamp_(0, 1)

    def learn(self, gradient: torch.Tensor, sparsity: float | None) -> None:
        """Take one step, from the gradient at the membership and a penalty on each open gate.

        The group logits are taught as if the gate were open, so a closed feature still learns
        which group it would serve, and the gate as if it were not clipped, so it can reopen.
        Constant factors such as 1 / temperature are left out, since Adam ignores scale.
        """
        weighted = gradient.mul_(self._shares)
        total = weighted.sum(1, keepdim=True)
        torch.addcmul(weighted, self._shares, total, value=-1, out=self.choice.gradient)
        self.choice.step(self._recipe.group_learning_rate)
        self.choice.values.clamp_(-_LOGIT_LIMIT, _LOGIT_LIMIT)
        if sparsity is not None:
            slope = torch.addcmul(self._openness, self._openness, self._openness, value=-1)
            torch.mul(total.add_(sparsity), slope, out=self.gate.gradient)
            self.gate.step(self._recipe.gate_learning_rate)
            self.gate.values.clamp_(-_GATE_LIMIT, _GATE_LIMIT)

    def labels(self, *, gated: bool) -> torch.Tensor:
        """(members, features) The likeliest group of each feature, or -1 where it is gated off."""
        is_open = self._allowed * self.gate.values > 0 if gated else self._allowed > 0
        return torch.where(is_open[:, 0], self.choice.values.max(1).indices, -1)
