"""The whole procedure on one training set: ensembles, choices, consensus and the final map."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from mb_assets.scifi.consensus import align, group_profiles, one_hot, renumber, vote
from mb_assets.scifi.grouping import Grouping
from mb_assets.scifi.head import Head, fit_head, train_on_fixed
from mb_assets.scifi.problem import Problem
from mb_assets.scifi.recipe import Recipe
from mb_assets.scifi.screening import screen
from mb_assets.scifi.streams import Stage, Streams
from mb_assets.scifi.training import Trainer
from mb_assets.scifi.validation import EVIDENCE, Validation, validate, validate_mean

# The automatic sparsities, times the number of samples.
LADDER = (0.0, 0.03, 0.1, 0.3, 1.0, 3.0)
MEMBER_COST = 0.5
REFINE_SHARE = 0.3
N_REFINERS = 5
_PATIENCE = 2


@dataclass(frozen=True)
class Ensemble:
    """The members at one point of their training."""

    sparsity: float
    step: int
    labels: np.ndarray
    """(members, candidates)"""
    validation: Validation


@dataclass(frozen=True)
class Solution:
    """What is reported for one number of groups, for the features as the user gave them."""

    labels: np.ndarray
    support: np.ndarray
    member_labels: np.ndarray
    sparsity: float
    head: Head


class Search:
    """Solves one `Problem` for any number of groups, training each ensemble once."""

    def __init__(self, problem: Problem, recipe: Recipe, device: torch.device) -> None:
        self._problem, self._recipe, self._device = problem, recipe, device
        allowed = screen(problem, recipe)
        self._candidates = np.flatnonzero(allowed.any(axis=0))
        self._allowed = allowed[:, self._candidates]
        self._abundances = problem.abundances[:, self._candidates].toarray()
        self._ensembles: dict[int, Ensemble] = {}

    def choose_n_groups(self) -> int:
        """Add groups while inner validation improves by a standard error."""
        best = 1
        for n_groups in range(2, min(self._recipe.max_groups, len(self._candidates)) + 1):
            if n_groups > best + _PATIENCE:
                break
            if self.ensemble(n_groups).validation.lead_over(self.ensemble(best).validation) > 1:
                best = n_groups
        return best

    def solve(self, n_groups: int) -> Solution:
        """The consensus at `n_groups`, or no groups if they do not beat the baseline."""
        n_groups = min(n_groups, len(self._candidates))
        if not n_groups:
            return self._without_groups(0.0)
        ensemble = self.ensemble(n_groups)
        if any(ensemble.validation.lead_over(other) < EVIDENCE for other in self._baselines):
            return self._without_groups(ensemble.sparsity)

        ranking = np.argsort(ensemble.validation.member_losses, kind="stable")
        n_voters = int(np.ceil(self._recipe.consensus_fraction * len(ranking)))
        voters = align(ensemble.labels[ranking[:n_voters]], n_groups, self._abundances)
        shares = one_hot(voters, n_groups).mean(axis=0)
        if self._recipe.refine:
            shares = self._refine(shares, ensemble)
        labels = self._by_abundance(vote(shares), n_groups)
        members = renumber(
            ensemble.labels,
            group_profiles(ensemble.labels, n_groups, self._abundances),
            group_profiles(labels, n_groups, self._abundances),
        )
        sums = self._abundances @ one_hot(labels, labels.max() + 1).T
        return self._solution(labels, members, ensemble.sparsity, sums)

    def ensemble(self, n_groups: int) -> Ensemble:
        """The ensemble at the sparsity that validates best, leaning to fewer members."""
        if n_groups not in self._ensembles:
            self._ensembles[n_groups] = min(self.path(n_groups), key=self._cost)
        return self._ensembles[n_groups]

    def path(self, n_groups: int) -> list[Ensemble]:
        """Train the members once, through rising sparsities, and validate their hard groups."""
        problem, recipe = self._problem, self._recipe
        streams = Streams(problem.seed, Stage.SEARCH, range(recipe.n_members), self._device)
        logits = torch.zeros(recipe.n_members, n_groups, len(self._candidates), device=self._device)
        gates = torch.full_like(logits[:, :1], recipe.gate_start)
        allowed = torch.as_tensor(self._allowed[:, None]).to(logits)
        grouping = Grouping(logits, gates, allowed, recipe, streams)
        trainer = Trainer(problem, self._abundances, problem.training, n_groups, recipe, streams)
        sparsities = self._sparsities()
        ends = np.linspace(0, recipe.n_steps, len(sparsities) + 1).astype(int).tolist()
        path = []
        for sparsity, start, end in zip(sparsities, ends, ends[1:], strict=False):
            trainer.learn_groups(grouping, range(start, end), sparsity)
            labels = grouping.labels()
            validation = validate(problem, trainer.predict(labels).cpu().numpy())
            path.append(Ensemble(sparsity, end, labels.cpu().numpy(), validation))
        return path

    def _sparsities(self) -> list[float]:
        if not self._recipe.gate:
            return [0.0] * len(LADDER)
        if isinstance(self._recipe.sparsity, str):
            return [rung / len(self._abundances) for rung in LADDER]
        given = np.sort(np.ravel(self._recipe.sparsity))
        return np.repeat(given, -(-len(LADDER) // len(given))).tolist()

    def _cost(self, ensemble: Ensemble) -> float:
        size = (ensemble.labels >= 0).sum(axis=1).mean()
        return ensemble.validation.loss * (1 + MEMBER_COST * size / len(self._abundances))

    @cached_property
    def _baselines(self) -> list[Validation]:
        problem = self._problem
        baselines = [validate_mean(problem)]
        if problem.covariates.shape[1]:
            nothing = self._abundances[:, :0]
            trainer = train_on_fixed(problem, nothing, problem.training, self._recipe, self._device)
            baselines.append(validate(problem, trainer.predict().cpu().numpy()))
        return baselines

    def _refine(self, shares: np.ndarray, ensemble: Ensemble) -> np.ndarray:
        """Train on from the vote, on every sample, so that stand-ins stop splitting it."""
        recipe, n_groups = self._recipe, len(shares)
        streams = Streams(self._problem.seed, Stage.REFINE, range(N_REFINERS), self._device)
        start = torch.as_tensor(shares, device=self._device).repeat(N_REFINERS, 1, 1)
        kept = start.sum(1, keepdim=True)
        grouping = Grouping(
            (start + 0.02).log() + 2, kept.logit(0.02), (kept > 0).float(), recipe, streams
        )
        everything = np.ones((N_REFINERS, len(self._abundances)), bool)
        trainer = Trainer(self._problem, self._abundances, everything, n_groups, recipe, streams)
        n_steps = int(np.ceil(recipe.n_steps * REFINE_SHARE))
        steps = range(recipe.n_steps - n_steps, recipe.n_steps)
        trainer.learn_groups(grouping, steps, ensemble.sparsity, hold=n_steps // 4)
        return one_hot(grouping.labels().cpu().numpy(), n_groups).mean(axis=0)

    def _by_abundance(self, labels: np.ndarray, n_groups: int) -> np.ndarray:
        """Number the groups from the most abundant; empty ones come last."""
        totals = one_hot(labels, n_groups) @ self._abundances.sum(axis=0)
        return np.where(labels >= 0, np.argsort(np.argsort(-totals, kind="stable"))[labels], -1)

    def _without_groups(self, sparsity: float) -> Solution:
        members = np.full(self._allowed.shape, -1)
        return self._solution(members[0], members, sparsity, self._abundances[:, :0])

    def _solution(
        self, labels: np.ndarray, members: np.ndarray, sparsity: float, sums: np.ndarray
    ) -> Solution:
        labels, members = self._for_features(labels), self._for_features(members)
        support = np.where(labels >= 0, (members == labels).mean(axis=0), 0.0)
        head = fit_head(self._problem, sums, self._recipe, self._device)
        return Solution(labels, support, members, sparsity, head)

    def _for_features(self, labels: np.ndarray) -> np.ndarray:
        # The spare last column answers for the features whose column is -1.
        by_column = np.full((*labels.shape[:-1], self._problem.abundances.shape[1] + 1), -1)
        by_column[..., self._candidates] = labels
        return by_column[..., self._problem.column_of_feature]
