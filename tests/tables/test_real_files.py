"""Real files, against biom-format, pandas and the totals that the files state."""

import biom
import numpy as np
import pandas as pd
import pytest

from mb_assets import read_table
from mb_assets.tables.metadata import read_metadata
from mb_assets.tables.ranks import sum_to_rank


@pytest.mark.parametrize(
    "name",
    [
        "biom/rich_sparse_otu_table.biom",
        "biom/rich_sparse_otu_table_hdf5.biom",
        "lauber88/238_otu_table.biom",
    ],
)
def test_biom_agrees_with_biom_format(shared_data, name):
    path = shared_data / "formats" / name
    table, expected = read_table(path), biom.load_table(path)
    assert table.samples == list(expected.ids("sample"))
    assert table.features == list(expected.ids("observation"))
    assert (table.counts != expected.matrix_data.T).nnz == 0


def test_tasks_and_study_tables_agree_with_pandas(shared_data):
    tasks = list(shared_data.glob("tasks/*/abundance.tsv.gz"))
    studies = [p for p in shared_data.glob("mgnify/api/study-tables/*/*") if "phylum" not in p.name]
    for path in tasks + studies:
        frame = pd.read_csv(path, sep="\t", index_col=0)
        frame = frame if path in tasks else frame.drop(columns="description", errors="ignore").T
        table = read_table(path)
        assert (table.samples, table.features) == (list(frame.index), list(frame.columns))
        np.testing.assert_array_equal(table.counts.toarray(), frame.to_numpy())


def test_metaphlan_adds_up_to_100_and_to_its_own_phyla(shared_data):
    for path in (shared_data / "formats/metaphlan").iterdir():
        np.testing.assert_allclose(read_table(path).counts.sum(axis=1), 100, atol=0.01)
    phyla = sum_to_rank(read_table(shared_data / "formats/metaphlan/ERR7569997.txt.gz"), "phylum")
    assert phyla.counts.max() == pytest.approx(44.71121, abs=0.001)


@pytest.mark.parametrize(
    ("name", "taxonomy", "shape"),
    [
        ("dada2/seqtab_nochim.csv.gz", "dada2/tax_table.csv.gz", (30, 4598)),
        ("lauber88/238_otu_table.biom", "lauber88/88soils_taxonomy.txt", (89, 7396)),
        ("mothur/mothur_example.shared", "mothur/mothur_example.cons.taxonomy", (100, 100)),
        ("qiime2/table.qza", "qiime2/taxonomy.qza", (34, 770)),
    ],
)
def test_every_feature_finds_its_lineage(shared_data, name, taxonomy, shape):
    table = read_table(shared_data / "formats" / name, taxonomy=shared_data / "formats" / taxonomy)
    assert table.counts.shape == shape
    assert all(table.lineages)
    assert (sum_to_rank(table, "family").counts.sum(axis=1) == table.counts.sum(axis=1)).all()


def test_lauber_metadata(shared_data):
    path = shared_data / "formats/lauber88/88soils_metadata.txt"
    expected = pd.read_csv(path, sep="\t", index_col=0)["ph"]
    metadata = read_metadata(path)
    assert metadata.samples == list(expected.index)
    np.testing.assert_allclose(metadata.numbers("pH"), expected)
