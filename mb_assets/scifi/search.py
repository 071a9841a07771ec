"""The whole procedure on one training set: ensembles, choices, consensus and the final map."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from mb_assets.scifi.consensus import align, group_profiles, one_hot, renumber, vote
from mb_assets.scifi.grouping import Grouping
from mb_assets.scifi.head import Head, fit_head, train_on_fixed
from mb_assets.scifi.problem import Problem
from mb_assets.scifi.recipe import Recipe
from mb_assets.scifi.schedule import Phase, plan_phases
from mb_assets.scifi.screening import screen
from mb_assets.scifi.streams import Stage, Streams
from mb_assets.scifi.training import Trainer, lean_torch
from mb_assets.scifi.validation import Validation, validate, validate_mean

# Standard errors by which groups must beat every prediction that is made without them.
_EVIDENCE = 1.5
# Trying several numbers of groups gives chance more openings.
_FURTHER_EVIDENCE_FOR_AUTO = 0.5
# Validation loss is raised by this share when as many features are kept as there are samples.
_FEATURE_COST = 0.5
_PATIENCE = 2

_N_REFINERS = 3
_REFINING_SHARE_OF_STEPS = 0.35
# Refining leans to keeping features: averaging over stand-ins predicts better than picking one.
_REFINING_SHARE_OF_SPARSITY = 0.5
_REFINING_GATE_BONUS = 1.0
# New networks learn the voted groups before those may move.
_SETTLING_STEPS = 30
# No vote is taken as more certain than this.
_DOUBT = 0.02


@dataclass(frozen=True)
class Ensemble:
    """The members at the end of one phase of their training."""

    phase: Phase
    labels: np.ndarray
    """(members, candidates)"""
    validation: Validation
    without_groups: Validation
    """The same networks, with every sum held at its mean."""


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
        self._phases = plan_phases(recipe, *problem.abundances.shape)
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
        """The consensus at `n_groups`, or no groups if they predict no better than none."""
        n_groups = min(n_groups, len(self._candidates))
        needed = _EVIDENCE + (_FURTHER_EVIDENCE_FOR_AUTO if self._recipe.n_groups == "auto" else 0)
        if not n_groups or self.evidence(n_groups) < needed:
            return self.no_groups
        ensemble = self.ensemble(n_groups)
        ranking = np.argsort(ensemble.validation.member_losses, kind="stable")
        n_voters = int(np.ceil(self._recipe.consensus_fraction * len(ranking)))
        voters = align(ensemble.labels[ranking[:n_voters]], n_groups, self._abundances)
        shares = one_hot(voters, n_groups).mean(axis=0)
        if self._recipe.refine:
            # The first vote still breaks ties, and fills a group that refining emptied.
            shares = self._refine(shares, ensemble.phase) + _DOUBT * shares
        labels = self._by_abundance(vote(shares), n_groups)
        members = renumber(
            ensemble.labels,
            group_profiles(ensemble.labels, n_groups, self._abundances),
            group_profiles(labels, n_groups, self._abundances),
        )
        return self._solution(labels, members, ensemble.phase.sparsity or 0.0)

    def evidence(self, n_groups: int) -> float:
        """The groups' smallest lead over a prediction without them, in standard errors."""
        ensemble = self.ensemble(n_groups)
        rivals = [*self._baselines, ensemble.without_groups]
        return min(map(ensemble.validation.lead_over, rivals))

    def ensemble(self, n_groups: int) -> Ensemble:
        """The ensemble at the sparsity that validates best, leaning to fewer features."""
        if n_groups not in self._ensembles:
            self._ensembles[n_groups] = min(self._path(n_groups), key=self._cost)
        return self._ensembles[n_groups]

    def start_members(self, n_groups: int, members: range) -> tuple[Trainer, Grouping]:
        """Any of the members as one untrained batch. Each trains the same in any company."""
        problem, recipe = self._problem, self._recipe
        streams = Streams(problem.seed, Stage.SEARCH, members, self._device)
        logits = torch.zeros(len(members), n_groups, len(self._candidates), device=self._device)
        gates = torch.full_like(logits[:, :1], recipe.gate_start)
        allowed = torch.as_tensor(self._allowed[members][:, None]).to(logits)
        grouping = Grouping(logits, gates, allowed, recipe, streams)
        training = problem.training[members]
        return Trainer(problem, self._abundances, training, n_groups, recipe, streams), grouping

    @lean_torch()
    def _path(self, n_groups: int) -> list[Ensemble]:
        """Train the members once through the phases, validating their hard groups after each."""
        trainer, grouping = self.start_members(n_groups, range(self._recipe.n_members))
        path: list[Ensemble] = []
        for phase in self._phases:
            if phase.overtime and min(path, key=self._cost) is not path[-1]:
                break
            trainer.learn_groups(grouping, phase)
            if phase.eligible:
                labels = grouping.labels(gated=phase.sparsity is not None)
                with_groups = validate(self._problem, trainer.predict(labels))
                without = validate(self._problem, trainer.predict_without_groups())
                path.append(Ensemble(phase, labels.cpu().numpy(), with_groups, without))
        return path

    def _cost(self, ensemble: Ensemble) -> float:
        size = (ensemble.labels >= 0).sum(axis=1).mean()
        return ensemble.validation.loss * (1 + _FEATURE_COST * size / len(self._abundances))

    @cached_property
    def _baselines(self) -> list[Validation]:
        """The mean and, if there are any, the covariates alone."""
        problem = self._problem
        baselines = [validate_mean(problem)]
        if problem.covariates.shape[1]:
            nothing = self._abundances[:, :0]
            with lean_torch():
                trainer = train_on_fixed(
                    problem, nothing, problem.training, self._recipe, self._device
                )
                baselines.append(validate(problem, trainer.predict_without_groups()))
        return baselines

    @lean_torch()
    def _refine(self, shares: np.ndarray, chosen: Phase) -> np.ndarray:
        """Train on from the vote, on every sample, and return the new shares.

        Members that chose different stand-ins for one signal split the vote, and a plain majority
        would drop them all. Only features that some member kept take part.
        """
        n_groups, voted = len(shares), shares.any(axis=0)
        batch_size = self._recipe.batch_size and 2 * self._recipe.batch_size
        recipe = replace(self._recipe, batch_size=batch_size)
        streams = Streams(self._problem.seed, Stage.REFINE, range(_N_REFINERS), self._device)
        start = torch.as_tensor(shares[:, voted], device=self._device).repeat(_N_REFINERS, 1, 1)
        gates = start.sum(1, keepdim=True).logit(_DOUBT) + _REFINING_GATE_BONUS
        logits = (start + _DOUBT).log() - np.log(_DOUBT) / 2
        grouping = Grouping(logits, gates, torch.ones_like(gates), recipe, streams)
        everything = np.ones((_N_REFINERS, len(self._abundances)), bool)
        abundances = self._abundances[:, voted]
        trainer = Trainer(self._problem, abundances, everything, n_groups, recipe, streams)

        searched = sum(len(phase.temperatures) for phase in self._phases if not phase.overtime)
        n_steps = int(np.ceil(_REFINING_SHARE_OF_STEPS * searched))
        coldest = chosen.temperatures[-1]
        temperatures = np.geomspace(
            np.sqrt(recipe.temperature * coldest), coldest, n_steps
        ).tolist()
        sparsity = chosen.sparsity and _REFINING_SHARE_OF_SPARSITY * chosen.sparsity
        settling = min(_SETTLING_STEPS, n_steps // 2)
        trainer.learn_groups(grouping, Phase(sparsity, temperatures[:settling]), frozen=True)
        trainer.learn_groups(grouping, Phase(sparsity, temperatures[settling:]))
        labels = grouping.labels(gated=sparsity is not None).cpu().numpy()
        refined = np.zeros_like(shares)
        refined[:, voted] = one_hot(labels, n_groups).mean(axis=0)
        return refined

    def _by_abundance(self, labels: np.ndarray, n_groups: int) -> np.ndarray:
        """Number the groups from the most abundant; empty ones come last."""
        totals = one_hot(labels, n_groups) @ self._abundances.sum(axis=0)
        return np.where(labels >= 0, np.argsort(np.argsort(-totals, kind="stable"))[labels], -1)

    @cached_property
    def no_groups(self) -> Solution:
        """The mean, or the covariates alone."""
        members = np.full(self._allowed.shape, -1)
        return self._solution(np.full(len(self._candidates), -1), members, 0.0)

    def _solution(self, labels: np.ndarray, members: np.ndarray, sparsity: float) -> Solution:
        sums = self._abundances @ one_hot(labels, labels.max(initial=-1) + 1).T
        head = fit_head(self._problem, sums, self._recipe, self._device)
        labels, members = self._for_features(labels), self._for_features(members)
        support = np.where(labels >= 0, (members == labels).mean(axis=0), 0.0)
        return Solution(labels, support, members, sparsity, head)

    def _for_features(self, labels: np.ndarray) -> np.ndarray:
        # The spare last column answers for the features whose column is -1.
        by_column = np.full((*labels.shape[:-1], self._problem.abundances.shape[1] + 1), -1)
        by_column[..., self._candidates] = labels
        return by_column[..., self._problem.column_of_feature]
