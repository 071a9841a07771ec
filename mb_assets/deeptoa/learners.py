"""How each architecture trains a branch, on all samples or on those of a rehearsal."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mb_assets.deeptoa.blend import sum_rows
from mb_assets.deeptoa.calibration import Trial
from mb_assets.deeptoa.design import Architecture, Design
from mb_assets.deeptoa.inputs import (
    MOST_NAMES,
    commonest_names,
    compact,
    rank_roots,
    streamed,
    summed_names,
)
from mb_assets.deeptoa.model import Branch
from mb_assets.deeptoa.neighbours import Neighbours
from mb_assets.deeptoa.network.fitting import NetworkData, fit_network
from mb_assets.deeptoa.other_fitting import fit_blend, fit_paper_network
from mb_assets.deeptoa.profiles import Indices, Profile, ProfileKind
from mb_assets.deeptoa.reading import Reading, Scorer
from mb_assets.deeptoa.rows import SparseTable
from mb_assets.deeptoa.studies import (
    SAMPLES_FOR_STUDY_MEAN,
    balanced_weights,
    codes,
    cohorts,
    representative_order,
)
from mb_assets.devices import resolve_device
from mb_assets.sample_totals import DepthLimits

_BACKGROUND_SAMPLES = 128
# More samples add little to the calibration.
_MOST_REHEARSED_IN_A_STUDY, _MOST_REHEARSED_IN_A_FOLD = 40, 4000

# The rows to train on, and those held out.
Splits = list[tuple[Indices, Indices]]


@dataclass(frozen=True, eq=False)
class Learner(ABC):
    """One profile's training samples, and the inputs that all fits on them share.

    A sample's input depends on no other sample, so sharing leaks nothing. A column that only
    held-out samples have is all zero in training: it gets no weight and a ceiling of zero, and so
    counts as an unknown name would.
    """

    kind: ProfileKind
    profile: Profile
    labels: NDArray
    studies: NDArray
    design: Design
    rng: np.random.Generator

    most_names: ClassVar[int | None] = None

    @cached_property
    def vocabulary(self) -> tuple[str, ...]:
        """The names of the sums that training has, after those of the design's `start`."""
        own = commonest_names(self.profile, cohorts(self.labels, self.studies), self.most_names)
        start = self.design.start
        return tuple(dict.fromkeys([*(start.vocabulary if start else ()), *own]))

    @abstractmethod
    def fit_on(self, rows: Indices) -> Branch:
        """A branch that is not calibrated."""

    def fit_on_all(self) -> Branch:
        return self.fit_on(np.arange(len(self.labels)))

    def worth_rehearsing(self, splits: Splits) -> Splits:
        return splits

    def rehearse(self, rows: Indices, held_out: Indices) -> Trial:
        branch, unseen = self.fit_on(rows), self.profile.take(held_out)
        roots = rank_roots(unseen, self.vocabulary)
        roots = replace(roots, sums=compact(roots.sums), values=compact(roots.values))
        reading = Reading(unseen, roots, branch.neighbours.distances(roots.values, self._hold))
        return Trial(branch, reading, self.labels[held_out], self.studies[held_out])

    def _hold(self, matrix: sparse.csr_array) -> SparseTable:
        return SparseTable(matrix, device=resolve_device(self.design.device))

    def _classes_in(self, rows: Indices) -> tuple[str, ...]:
        return tuple(np.unique(self.labels[rows]).tolist())


class _NetworkLearner(Learner):
    most_names = MOST_NAMES

    @cached_property
    def _shared(self) -> tuple[Profile, NetworkData]:
        """The means come first, so that their copies of the counts are gone before the inputs."""
        means = _class_means(self.profile.observed(), self.labels, self.studies, self.vocabulary)
        return means, NetworkData.of(self.profile, self.vocabulary, self.design)

    def fit_on(self, rows: Indices) -> Branch:
        means, data = self._shared
        own = replace(data, vectors=_rows_of(data.vectors, rows), roots=_rows_of(data.roots, rows))
        classes, studies = codes(self.labels[rows]), self.studies[rows]
        parts = fit_network(own, classes, studies, self.design, self.rng)
        return Branch(self._classes_in(rows), self.vocabulary, means, *parts)

    def fit_on_all(self) -> Branch:
        return replace(super().fit_on_all(), depth_limits=DepthLimits.of(self.profile.counts))

    def worth_rehearsing(self, splits: Splits) -> Splits:
        return [
            (rows, _thinned(held_out, self.labels, self.studies, self.rng))
            for rows, held_out in splits
        ]


class _SampleLearner(Learner):
    """Its branches keep training samples, as their neighbours and as the background of SHAP."""

    @cached_property
    def _vectors(self) -> sparse.csr_array:
        return streamed(self.profile, lambda block: [rank_roots(block, self.vocabulary).values])[0]

    @cached_property
    def _observed(self) -> Profile:
        return self.profile.observed()

    @abstractmethod
    def _scorer(self, rows: Indices, vectors: sparse.csr_array, neighbours: Neighbours) -> Scorer:
        """`vectors` and `neighbours` are those of the rows."""

    def fit_on(self, rows: Indices) -> Branch:
        labels, vectors = self.labels[rows], _rows_of(self._vectors, rows)
        order = representative_order(labels, self.studies[rows], self.rng)
        neighbours = Neighbours.fit(vectors, codes(labels), order)
        scorer = self._scorer(rows, vectors, neighbours)
        background = self._observed.take(rows[order[:_BACKGROUND_SAMPLES]])
        return Branch(self._classes_in(rows), self.vocabulary, background, neighbours, scorer)


class _BlendLearner(_SampleLearner):
    def _scorer(self, rows: Indices, vectors: sparse.csr_array, neighbours: Neighbours) -> Scorer:
        classes, radius = codes(self.labels[rows]), neighbours.radius(self._hold)
        return fit_blend(vectors, classes, self.studies[rows], radius, self.design, self.rng)


class _PaperLearner(_SampleLearner):
    def _scorer(self, rows: Indices, vectors: sparse.csr_array, neighbours: Neighbours) -> Scorer:
        raw, classes = self._observed.take(rows).observed(), codes(self.labels[rows])
        return fit_paper_network(self.kind, raw, classes, self.studies[rows], self.design, self.rng)

    def worth_rehearsing(self, splits: Splits) -> Splits:
        return splits[:1]  # The paper's networks cost a hundred times as much to train.


LEARNERS: dict[Architecture, type[Learner]] = {
    "network": _NetworkLearner,
    "blend": _BlendLearner,
    "paper": _PaperLearner,
    "bilstm": _PaperLearner,
}


def _rows_of(matrix: sparse.csr_array, rows: Indices) -> sparse.csr_array:
    """`rows` rise, so all of them need no copy."""
    return matrix if len(rows) == matrix.shape[0] else matrix[rows]


def _class_means(
    profile: Profile, labels: NDArray, studies: NDArray, vocabulary: tuple[str, ...]
) -> Profile:
    """Each class's mean shares, over one lineage for each name of the vocabulary.

    A lineage counts under its deepest name that the vocabulary has, and that name takes the
    spelling of its most abundant lineage.
    """
    weights = balanced_weights(labels, studies, most=SAMPLES_FOR_STUDY_MEAN)
    means, known = sum_rows(profile.shares(), codes(labels), weights), set(vocabulary)
    spelling: dict[str, str] = {}
    names: list[str | None] = [None] * len(profile.features)
    for column in np.argsort(-means.sum(axis=0), kind="stable").tolist():
        feature = profile.features[column]
        if name := next(filter(known.__contains__, reversed(summed_names(feature))), None):
            names[column] = spelling.setdefault(name, feature[: feature.index(name) + len(name)])
    merged = Profile.merged(names, profile.descriptions, means)
    return replace(merged, counts=compact(merged.counts))


def _thinned(rows: Indices, labels: NDArray, studies: NDArray, rng: np.random.Generator) -> Indices:
    cohort = cohorts(labels[rows], studies[rows])
    order = np.lexsort((rng.random(len(rows)), cohort))
    turn = np.arange(len(rows)) - np.searchsorted(cohort[order], cohort[order])
    kept = np.flatnonzero(turn < _MOST_REHEARSED_IN_A_STUDY)
    kept = kept[np.argsort(turn[kept], kind="stable")[:_MOST_REHEARSED_IN_A_FOLD]]
    return np.sort(rows[order[kept]])
