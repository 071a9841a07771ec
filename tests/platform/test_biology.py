"""The paper's findings, from `mb run` with its defaults on the published tables."""

import polars as pl
import pytest

BACTEROIDETES = ("BC", "BF", "BO", "BT", "BU", "BV", "BY", "PC", "PJ")


@pytest.fixture
def groups(mb, shared_data):
    def run(name):
        mb("run", name, "--asset", "consensus_groups")
        return dict(mb.rows("SELECT feature, group_id FROM consensus_groups"))

    return run


def test_butyrate_sets_anaerostipes_apart_from_the_other_producers(groups, mb):
    group = groups("gut-butyrate")
    assert group["CC"] == group["ER"] == group["RI"] != group["AC"]
    curve = mb.rows("SELECT n_groups, count(*) FROM scifi_scores GROUP BY ALL ORDER BY ALL")
    assert curve == [(n_groups, 5) for n_groups in range(1, 7)]


def test_succinate_sets_the_bacteroidetes_apart_from_anaerostipes(groups):
    group = groups("gut-succinate")
    assert all(strain in group for strain in BACTEROIDETES)
    assert group.get("AC") not in {group[strain] for strain in BACTEROIDETES}


def test_soil_sets_firmicutes_apart_from_proteobacteria(groups):
    group = groups("soil-phyla")
    assert group["Bacteria;Firmicutes"] != group["Bacteria;Proteobacteria"]


def test_a_shuffled_target_gives_no_groups(mb, shared_data, tmp_path):
    task = shared_data / "tasks" / "tara-genera"
    metadata = pl.read_csv(task / "metadata.tsv", separator="\t")
    metadata.with_columns(pl.col("nitrate").shuffle(seed=0)).write_csv(tmp_path / "shuffled.csv")
    options = "--metadata", tmp_path / "shuffled.csv", "--target", "nitrate", "--unit", "unit"
    mb("add", "shuffled", task / "abundance.tsv.gz", *options)
    assert "No groups were found" in mb("run", "shuffled").out
    assert mb.rows("FROM consensus_groups") == []
