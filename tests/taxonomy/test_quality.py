import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from mb_assets import embed_lineages
from mb_assets.errors import InputError
from mb_assets.taxonomy import quality
from mb_assets.taxonomy.quality import cluster_quality, compare_clusterings, rank_purity


def test_purity_counts_blanks_and_namesakes_as_other_taxa():
    members = {
        7: ["Bacteria;P;C;O;F;G;one", "Bacteria;P;C;O;F;G;two"],
        3: ["Bacteria;P;C;O;F;G", "Bacteria;P;C;O;F"],
        5: ["Bacteria;P;C;O;F;G", "Bacteria;P;C;O;E;G"],
        9: ["Bacteria;P", "Bacteria;Q"],
    }
    labels = np.repeat(list(members), 2)
    purity = rank_purity(labels, [text for pair in members.values() for text in pair])
    assert list(purity.values()) == [1, 1, 0.75, 1, 1, 0.75, 0.5, 0.75]


@given(seed=st.integers(0, 1000), n_clusters=st.integers(2, 50))
def test_indices_match_scikit_learn(seed, n_clusters):
    rng = np.random.default_rng(seed)
    points, labels = rng.normal(size=(60, 4)) + 5, rng.permutation(60) % n_clusters
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(quality, "_CHUNK_MEBIBYTES", 0.005)
        scores = cluster_quality(points, labels, ["Bacteria"] * 60)
    for name in ("calinski_harabasz", "davies_bouldin", "silhouette"):
        expected = getattr(metrics, f"{name}_score")(points, labels)
        assert scores[name] == pytest.approx(expected, abs=1e-6)


def test_a_small_sample_estimates_the_silhouette_of_many_small_clusters():
    rng = np.random.default_rng(0)
    labels = np.arange(1200) % 400
    points = rng.normal(size=(400, 10))[labels] + rng.normal(size=(1200, 10)) * 0.2
    scores = cluster_quality(points, labels, [""] * 1200, silhouette_sample=100)
    assert scores["silhouette"] == pytest.approx(metrics.silhouette_score(points, labels), abs=0.03)


@pytest.mark.parametrize("labels", [[0, 0, 0], [0, 1, 2]])
def test_indices_are_undefined_for_one_cluster_or_one_each(labels):
    scores = cluster_quality(np.eye(3), labels, ["Bacteria"] * 3)
    assert np.isnan(scores["silhouette"])
    assert scores["purity_domain"] == 1


def test_labels_must_match_the_points():
    with pytest.raises(InputError, match="one label for each"):
        cluster_quality(np.eye(3), [0, 1], ["Bacteria"] * 3)


def test_three_methods_side_by_side(lineages):
    scores = compare_clusterings(embed_lineages(lineages), lineages, n_clusters=12)
    assert list(scores) == ["agnes", "mini_batch_k_means", "birch"]
    assert scores["agnes"]["purity_family"] == 1
    assert {score["n_clusters"] for score in scores.values()} == {12}
