import gzip

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from mb_assets import agnes, embed_lineages
from mb_assets.errors import InputError
from mb_assets.taxonomy.quality import rank_purity
from mb_assets.taxonomy.ward import cut_linkage


def by_rank(vectors):
    return vectors.reshape(-1, 8, 10)


def test_a_seed_fixes_the_result_whatever_the_order_or_repeats(lineages):
    vectors = embed_lineages(lineages, random_state=1)
    assert vectors.shape == (len(lineages), 80)
    reordered = embed_lineages(lineages[::-1] + lineages[:5], random_state=1)
    np.testing.assert_array_equal(reordered[: len(lineages)], vectors[::-1])
    assert not np.allclose(embed_lineages(lineages, random_state=2), vectors)


def test_shared_ancestors_give_shared_blocks_and_blank_ranks_give_zeros():
    old, new, sibling, namesake, root = by_rank(
        embed_lineages(
            [
                "Root;k__Bacteria;p__Firmicutes;c__Bacilli;o__;f__A;g__Same;s__",
                "sk__Bacteria;k__;p__Bacillota;c__Bacilli;o__;f__A;g__Same",
                "sk__Bacteria;k__;p__Bacillota;c__Bacilli;o__;f__A;g__Else",
                "sk__Bacteria;k__;p__Bacillota;c__Bacilli;o__;f__B;g__Same",
                "Root",
            ]
        )
    )
    np.testing.assert_array_equal(old, new)
    assert np.flatnonzero(new.any(axis=1)).tolist() == [0, 2, 3, 5, 6]
    assert np.flatnonzero((new != sibling).any(axis=1)).tolist() == [6]
    assert np.flatnonzero((new != namesake).any(axis=1)).tolist() == [5, 6]
    assert not root.any()


def test_a_species_own_vector_is_nearest_to_one_of_its_genus(lineages):
    species = by_rank(embed_lineages(lineages))[:, 7]
    distances = cdist(species, species)
    np.fill_diagonal(distances, np.inf)
    genera = np.arange(len(lineages)) // 4
    assert np.mean(genera[distances.argmin(axis=1)] == genera) > 0.9


def test_a_reference_shapes_the_tree_but_gets_no_rows(lineages):
    some = embed_lineages(lineages[:7], reference=lineages)
    np.testing.assert_array_equal(some, embed_lineages(lineages)[:7])


@pytest.mark.parametrize("blanks", [[], ["Root", ""]])
def test_nothing_named(blanks):
    np.testing.assert_array_equal(embed_lineages(blanks), np.zeros((len(blanks), 80)))


@pytest.mark.parametrize("mistake", ["d__Bacteria", ["d__Bacteria", None]])
def test_anything_but_a_list_of_texts_is_refused(mistake):
    with pytest.raises(InputError, match=r"(?i)lineage"):
        embed_lineages(mistake)


def test_clusters_of_real_lineages_follow_the_taxonomy(shared_data):
    with gzip.open(shared_data / "taxonomy" / "lineages.txt.gz", "rt") as lines:
        archaea = [line for line in lines if line.startswith("sk__Archaea")]
    purity = rank_purity(cut_linkage(agnes(embed_lineages(archaea)), len(archaea) // 12), archaea)
    assert purity["phylum"] > 0.95
    assert purity["family"] > 0.5
