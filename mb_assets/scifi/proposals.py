"""Candidate groupings: what each search finds on each scale, in every inner fit and on all."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from mb_assets import memory
from mb_assets.scifi.distillation import distilled_groups
from mb_assets.scifi.head import with_constant
from mb_assets.scifi.problem import Problem
from mb_assets.scifi.scales import on_scale
from mb_assets.scifi.screening import shortlists
from mb_assets.scifi.settings import FitSettings
from mb_assets.scifi.stepwise import orthonormal, stepwise_groups

AUTO = 0
"""Stands for a number of groups that is left to the search."""

# Left to itself, distillation offers a group for each direction, or a strong and a weak one.
_DISTILLED_NUMBERS = (1, 2, 4)
# Distillation fills its places. The stepwise search stops where members no longer pay their way.
_DISTILLED_MEMBERS, _STEPWISE_MEMBERS = 30, 100
_DISTILLED_CANDIDATES, _STEPWISE_CANDIDATES = 512, 256
# Where all count alike, a feature of one or two samples could only mark those samples out.
_FEWEST_PRESENT = 3
# Standardised targets are clipped here for the dense model, so that no outlier rules it.
_TEACHER_LIMIT = 3.0


@dataclass(frozen=True)
class Proposal:
    """One search's groups."""

    search: str
    scale: str
    numbers: Collection[int]
    """The requests that it answers: a number of groups, `AUTO`, or both."""
    labels: np.ndarray
    """(fits, columns) For the first rows of ``problem.training``, and last for all samples."""
    sparsity: float = 0.0
    is_usual: bool = True
    """False for a variant that must prove itself against the search's usual ones."""


@dataclass(frozen=True)
class Ground:
    """What the searches on one scale start from."""

    problem: Problem
    settings: FitSettings
    scale: str
    covariates: np.ndarray
    """(covariates,) True for those that the groups must add to."""

    @cached_property
    def table(self) -> sparse.csc_array:
        """(samples, columns) On the scale. A column of identical features counts each of them."""
        table = on_scale(self.scale, self.problem.abundances)
        if self.scale != "abundance":
            n_present = np.diff(table.indptr)
            table.data *= np.repeat(self.problem.copies * (n_present >= _FEWEST_PRESENT), n_present)
        return table

    def sides(self, usual: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
        """For each fit: its candidate columns, and its rows of them, the targets and the rest."""
        problem, limit = self.problem, self.settings.max_features
        n_samples, n_columns = self.table.shape
        places = min(usual if limit == "auto" else int(limit or n_columns), n_columns)
        memory.require(
            8 * places * (2 * n_samples + 2 * places),
            f"Training SCiFI on {n_samples:,} samples and {places:,} features",
            "Set max_features or min_prevalence, sum to a higher rank",
        )
        known = with_constant(np.c_[problem.covariates[:, self.covariates], problem.cohort_columns])
        lists = shortlists(
            self.table, problem, problem.fits, places, known, alike=self.scale != "abundance"
        )
        union = np.unique(lists)
        dense = self.table[:, union].toarray(order="F").T
        for rows, columns in zip(problem.fits, lists, strict=True):
            values = dense[np.searchsorted(union, columns)].T[rows]
            yield columns, values, problem.directions[rows], known[rows]

    def smaller_sides(self, labels: np.ndarray, *, may_drop: bool = False) -> np.ndarray:
        """In (any, columns) labels, trade the largest group for the features in none, if fewer.

        Proportions add up to a constant, so either sum follows from the other and the other groups.
        If every feature is in a group, the largest says nothing new, and goes if it `may_drop`.
        """
        is_whole = labels.shape[1] == self.table.shape[1]
        if not (
            is_whole and self.scale == "abundance" and self.settings.gate and self.problem.is_closed
        ):
            return labels
        labels = labels.copy()
        for own in labels:
            n_outside, *sizes = np.bincount(own + 1)
            if (n_outside or may_drop) and n_outside < max(sizes, default=0):
                inside, outside = own == np.argmax(sizes), own < 0
                own[inside], own[outside] = -1, np.argmax(sizes)
        return labels

    def most_members(self, usual: int) -> int:
        return usual if self.settings.max_members == "auto" else int(self.settings.max_members)

    def empty(self, n_fits: int | None = None) -> np.ndarray:
        """Labels without any member."""
        return np.full((n_fits or len(self.problem.fits), self.table.shape[1]), -1, np.int8)


def stepwise_proposals(ground: Ground, numbers: Collection[int]) -> Iterator[Proposal]:
    """Abundances are searched both as they are and as logarithms, and each fit keeps the better."""
    settings, found = ground.settings, defaultdict[int, np.ndarray](ground.empty)
    links = (False, True) if ground.scale == "abundance" and settings.log_sums else (False,)
    for fit, (columns, *side) in enumerate(ground.sides(_STEPWISE_CANDIDATES)):
        answers = [
            stepwise_groups(
                *side,
                logs=logs,
                n_groups=max(numbers),
                n_searched=ground.table.shape[1],
                most_members=ground.most_members(_STEPWISE_MEMBERS),
                most_groups=settings.max_groups if AUTO in numbers else 1,
            )
            for logs in links
        ]
        for number in numbers:
            labels, _ = min((each[number] for each in answers), key=lambda answer: answer[1])
            found[number][fit, columns] = labels
    return (Proposal("stepwise", ground.scale, [n], labels) for n, labels in found.items())


def distilled_proposals(ground: Ground, numbers: Collection[int]) -> Iterator[Proposal]:
    """With all the members that are allowed, and with half as many."""
    settings = ground.settings
    offered = (
        {min(n, settings.max_groups) for n in _DISTILLED_NUMBERS} if AUTO in numbers else set()
    )
    wanted = sorted(offered | set(numbers) - {AUTO})
    most = ground.most_members(_DISTILLED_MEMBERS)
    sizes = sorted({-(-most // 2), most})
    found = np.array([[ground.empty() for _ in wanted] for _ in sizes])
    for fit, (columns, values, targets, known) in enumerate(ground.sides(_DISTILLED_CANDIDATES)):
        basis = orthonormal(known.T)
        targets = np.clip(targets, -_TEACHER_LIMIT, _TEACHER_LIMIT)
        values, targets = (each - basis.T @ (basis @ each) for each in (values, targets))
        groupings = distilled_groups(values, targets, sizes, wanted[-1], ground.problem.seed + fit)
        found[:, :, fit, columns] = groupings[:, np.subtract(wanted, 1)]
    for size, of_size in zip(sizes, found, strict=True):
        for number, labels in zip(wanted, of_size, strict=True):
            answered = [number, AUTO] if number in offered else [number]
            is_usual = size == sizes[-1] and number > 1
            yield Proposal("distillation", ground.scale, answered, labels, is_usual=is_usual)
