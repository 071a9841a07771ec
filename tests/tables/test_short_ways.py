"""The short ways through ordinary tables give what the long ways do."""

import numpy as np
import pytest

from mb_assets import read_table
from mb_assets.lineages import looks_like_lineage
from mb_assets.tables.ids import any_holds, are_distinct


@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (700, 50)])
@pytest.mark.parametrize("zero", [False, True])
@pytest.mark.parametrize("numbered", [False, True])
def test_values_keep_their_bits_and_places(tmp_path, shape, zero, numbered):
    values = np.random.default_rng(0).lognormal(0, 6, shape)
    values[0, 0] *= not zero
    lines = ["\t".join(["#OTU ID", *(f"sample{i}" for i in range(shape[1]))])]
    for at, row in enumerate(values.tolist(), 1):
        lines.append("\t".join([str(at) if numbered else f"OTU{at}", *map(repr, row)]))
    (path := tmp_path / "table.tsv").write_text("\n".join(lines))
    counts = read_table(path).counts
    np.testing.assert_array_equal(counts.toarray(), values.T)
    assert counts.has_canonical_format
    assert counts.nnz == np.count_nonzero(values)


def test_a_column_that_is_left_out_may_lie_between_samples(tmp_path):
    (path := tmp_path / "table.csv").write_text("OTU,a,length,b\nOTU1,1,250,2\nOTU2,3,251,4\n")
    assert read_table(path).counts.toarray().tolist() == [[1, 3], [2, 4]]


def test_ids_with_one_hash_are_still_told_apart():
    class Colliding(str):
        __slots__ = ()

        def __hash__(self):
            return 1

    assert are_distinct([Colliding("a"), Colliding("b")])
    assert not are_distinct(["a", "b", "a"])


def test_a_part_is_found_in_any_case_but_not_across_ids():
    assert any_holds(["OTU1", "Grand TOTAL"], "sum", "total")
    assert not any_holds(["Bacillus", "umbrella"], "sum")


def test_a_final_number_does_not_hide_a_lineage():
    assert all(map(looks_like_lineage, ["g__UCG-005", "Archaea;SCG1", "Bacteria.TM7", "p:TM7"]))
    assert not any(map(looks_like_lineage, ["OTU12", "soil_3", "Bacteria1"]))
