"""The hand-written backward passes, held to autograd."""

import pytest
import torch
from torch.testing import assert_close

from mb_assets.scifi.adam import Adam
from mb_assets.scifi.grouping import Grouping
from mb_assets.scifi.network import Networks
from mb_assets.scifi.recipe import Recipe
from mb_assets.scifi.streams import Stage, Streams
from mb_assets.scifi.training import LOG_OFFSET, ScaledSums


@pytest.fixture
def streams():
    return Streams(0, Stage.SEARCH, range(3), torch.device("cpu"))


def normal(streams, *shape):
    return streams.draw(lambda rng, size: rng.normal(size=size), *shape)


@pytest.mark.parametrize(
    ("activation", "hidden", "dropout"),
    [("relu", (5, 6), 0), ("gelu", (5, 6), 0.3), ("relu", (), 0)],
)
def test_networks(streams, activation, hidden, dropout):
    recipe = Recipe(hidden_layers=hidden, activation=activation, dropout=dropout)
    networks = Networks(4, 2, 9, recipe, streams)
    inputs, upstream = normal(streams, 4, 9), normal(streams, 2, 9)
    outputs = networks.forward(inputs)
    found = [networks.backward(upstream), *networks.gradients]

    leaves = [tensor.clone().requires_grad_() for tensor in (inputs, *networks.weights)]
    expected = leaves[1] @ leaves[0]
    for depth, weight in enumerate(leaves[2:]):
        mask = networks._masks[depth] if dropout else 1
        expected = weight @ (getattr(torch.nn.functional, activation)(expected) * mask)
    assert_close(outputs, expected)
    assert_close(found, torch.autograd.grad(expected, leaves, upstream))


@pytest.mark.parametrize("log", [True, False])
def test_scaled_sums(streams, log):
    sums, upstream = normal(streams, 2, 9).exp(), normal(streams, 2, 9)
    scaled = ScaledSums(sums.clone(), log=log)
    sums.requires_grad_()
    raw = (sums + LOG_OFFSET * sums.mean(2, keepdim=True)).log() if log else sums
    expected = (raw - raw.mean(2, keepdim=True)) / raw.std(2, keepdim=True, correction=0)
    (gradient,) = torch.autograd.grad(expected, sums, upstream)
    assert_close(scaled.values, expected, atol=1e-4, rtol=0)
    assert_close(scaled.backward(upstream), gradient, atol=1e-4, rtol=0)


def test_grouping(streams):
    logits, gates = normal(streams, 4, 7), normal(streams, 1, 7)
    grouping = Grouping(logits, gates, torch.ones_like(gates), Recipe(), streams)
    upstream = normal(streams, 4, 7)
    assert (grouping.sample(1.0, gated=True).sum(1) == 0).any()
    noisy = grouping._shares.log().requires_grad_()
    noisy_gates = grouping._openness.logit().requires_grad_()
    shares, openness = noisy.softmax(1), noisy_gates.sigmoid()
    (of_groups,) = torch.autograd.grad(shares, noisy, upstream)
    loss = (upstream * shares.detach() * openness).sum() + 0.3 * openness.sum()
    grouping.learn(upstream.clone(), 0.3)
    assert_close(grouping.choice.gradient, of_groups)
    assert_close(grouping.gate.gradient, torch.autograd.grad(loss, noisy_gates)[0])


def test_adam_follows_the_published_update():
    adam = Adam(torch.zeros(3))
    expected = mean = square = torch.zeros(3)
    for step in range(1, 6):
        gradient = torch.tensor([1.0, -20.0, 0.01]) * (3.5 - step)
        adam.gradient.copy_(gradient)
        adam.step(0.1)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.98 * square + 0.02 * gradient**2
        expected = expected - 0.1 * mean / (1 - 0.9**step) / (square / (1 - 0.98**step)).sqrt()
    assert_close(adam.values, expected)
