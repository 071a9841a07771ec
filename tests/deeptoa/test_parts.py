"""Each formula of the default architecture against a slow statement of it."""

from collections import Counter
from itertools import permutations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import softmax

from mb_assets import Table
from mb_assets.deeptoa.blend import corrected_centroids
from mb_assets.deeptoa.calibration import best_temperature, calibration_splits
from mb_assets.deeptoa.inputs import rank_columns, rank_roots
from mb_assets.deeptoa.neighbours import Neighbours
from mb_assets.deeptoa.profiles import Profiles
from mb_assets.deeptoa.softmax_layer import SparseProduct
from mb_assets.deeptoa.studies import (
    NEVER_HELD_OUT,
    balanced_weights,
    cohorts,
    representative_order,
    study_folds,
)

NAMES_OF = {
    "k__Bacteria;p__A;c__B;o__;f__;g__G": ["p__A", "c__B", "g__G"],
    "sk__Bacteria;k__;p__A;c__C;o__D;f__E;g__G": ["p__A", "c__C", "o__D", "f__E", "g__G"],
    "d__Archaea;p__F": ["p__F"],
    "d__Bacteria": [],
}


def profile_of(counts):
    table = Table(list(map(str, range(len(counts)))), list(NAMES_OF), sparse.csr_matrix(counts))
    return Profiles.from_tables(table).by_kind["taxa"]


@given(arrays(np.int64, (3, 4), elements=st.integers(0, 50)))
def test_rank_roots_sum_by_name_and_count_unknown_names_in_the_length(counts):
    vocabulary = ["c__B", "g__G", "g__Never_seen", "p__A"]
    inputs = rank_roots(profile_of(counts), vocabulary)
    for row, found in zip(counts, inputs.values.toarray(), strict=True):
        sums = Counter()
        for count, names in zip(row, NAMES_OF.values(), strict=True):
            sums.update(dict.fromkeys(names, count))
        length = sum(total**0.5 for total in sums.values()) ** 0.5 or 1
        assert_allclose(found, [sums[name] ** 0.25 / length for name in vocabulary])


@given(arrays(np.int64, (3, 4), elements=st.integers(0, 50)))
def test_sharing_out_loses_nothing_and_credits_no_absent_taxon(counts):
    profile = profile_of(counts)
    inputs = rank_roots(profile, rank_columns(profile.features)[0])
    slopes = np.linspace(-1, 2, inputs.values.shape[1])
    shared = inputs.share_out(slopes)
    assert_allclose(shared.sum(axis=1), inputs.values @ slopes, atol=1e-12)
    assert not shared[profile.counts.toarray() == 0].any()


def test_a_corrected_centroid_uses_only_products_of_different_studies():
    vectors = np.random.default_rng(0).random((9, 5))
    classes, studies = np.repeat([0, 1], [7, 2]), np.array([0, 0, 0, 0, 1, 2, 2, 3, 3])
    linear = corrected_centroids(
        sparse.csr_array(vectors),
        classes,
        cohorts(classes, studies),
        balanced_weights(classes, studies),
    )
    means = [vectors[studies == study].mean(axis=0) for study in range(4)]
    weights, pairs = np.sqrt([4, 1, 2]), list(permutations(range(3), 2))
    length = np.average(
        [means[a] @ means[b] for a, b in pairs], weights=[weights[a] * weights[b] for a, b in pairs]
    )
    assert_allclose(linear.weights.T, [np.average(means[:3], axis=0, weights=weights), means[3]])
    variance = np.average(
        [np.sum((means[a] - means[b]) ** 2) / 2 for a, b in pairs],
        weights=[weights[a] * weights[b] for a, b in pairs],
    )
    assert linear.bias[0] == pytest.approx(-length / 2)
    assert linear.bias[1] == pytest.approx(-(means[3] @ means[3] - variance / 2) / 2)


def test_a_class_of_two_studies_keeps_its_share_of_new_studies():
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 0.25, (2, 1000))
    classes = np.repeat([0, 1], [2, 40])
    vectors = centres[classes] + rng.normal(size=(42, 1000))
    weights = balanced_weights(classes, np.arange(42))
    linear = corrected_centroids(sparse.csr_array(vectors), classes, np.arange(42), weights)
    new = centres[0] + rng.normal(size=(200, 1000))
    uncorrected = new @ linear.weights - (linear.weights**2).sum(axis=0) / 2
    assert np.mean(uncorrected.argmax(axis=1) == 0) < 0.1
    assert np.mean(linear(new).argmax(axis=1) == 0) > 0.9


def test_distances_and_radius_match_brute_force():
    rng = np.random.default_rng(0)
    points = rng.random((200, 12)) * (rng.random((200, 12)) < 0.7)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    known, new, classes = points[:100], points[100:], rng.integers(3, size=100)
    neighbours = Neighbours.fit(sparse.csr_array(known), classes, rng.permutation(100))
    expected = [(1 - new @ known[classes == each].T).min(axis=1) for each in range(3)]
    assert_allclose(neighbours.distances(sparse.csr_array(new)).T, expected, atol=1e-6)
    to_another = (1 - known @ known.T + np.eye(100)).min(axis=1)
    assert neighbours.radius() == pytest.approx(np.quantile(to_another, 0.95), abs=1e-6)


def test_the_sparse_product_has_the_right_gradient():
    batch = sparse.random_array((6, 9), density=0.3, format="csr", rng=0)
    weight = torch.linspace(-1, 1, 27, dtype=torch.float64).reshape(9, 3).requires_grad_()
    assert_allclose(SparseProduct.apply(batch, weight).detach(), batch @ weight.detach().numpy())
    assert torch.autograd.gradcheck(lambda each: SparseProduct.apply(batch, each), weight)


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (3000, 3))
    truths = rng.multinomial(1, softmax(logits, axis=1)).argmax(axis=1)
    assert best_temperature([3 * logits], [truths], np.ones(3000)) == pytest.approx(3, rel=0.1)


designs = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 7)), min_size=1, max_size=40)


@given(designs)
def test_no_study_is_split_between_folds(design):
    labels, studies = np.array(design).T
    folds = study_folds(labels, studies, np.random.default_rng(0))
    assert len(set(zip(studies, folds, strict=True))) == len(set(studies))


@given(st.lists(st.integers(1, 7), min_size=2, max_size=6))
def test_every_class_keeps_a_study_to_train_on(studies_per_class):
    labels = np.repeat(np.arange(len(studies_per_class)), studies_per_class)
    folds = study_folds(labels, np.arange(len(labels)), np.random.default_rng(0))
    for label, n_studies in enumerate(studies_per_class):
        own = set(folds[labels == label])
        assert own == {NEVER_HELD_OUT} if n_studies == 1 else len(own) == min(n_studies, 5)


def test_calibration_holds_out_whole_studies_where_it_can(examples):
    rng = np.random.default_rng(0)
    unit, found = calibration_splits(examples.labels, examples.studies, rng)
    assert unit == "studies"
    for rows, held_out in found:
        assert not set(examples.studies[rows]) & set(examples.studies[held_out])
    one_varied = np.where(examples.labels == examples.labels[0], examples.studies, examples.labels)
    assert calibration_splits(examples.labels, one_varied, rng)[0] == "samples"


@given(designs)
def test_a_representative_order_starts_with_every_class(design):
    labels, studies = np.array(design).T
    order = representative_order(labels, studies, np.random.default_rng(0))
    assert sorted(order) == list(range(len(labels)))
    assert set(labels[order[: len(set(labels))]]) == set(labels)
