import io
import tomllib

import numpy as np
import polars as pl
import pytest

from mb_assets.errors import InputError
from tests.conftest import Command
from tests.platform.conftest import Study

GENERA = ["Blautia", "Escherichia-Shigella", "Dorea", "Roseburia", "Alistipes", "Bilophila"]
IN_GTDB = {name: f"d__Bacteria;g__{name}" for name in GENERA} | {
    "Blautia": "d__Bacteria;g__Blautia_A",
    "Escherichia-Shigella": "d__Bacteria;g__Escherichia",
}


def cohort(folder, seed):
    """Its sample ids are those of every other cohort."""
    rng, n = np.random.default_rng(seed), 60
    counts = rng.integers(20, 900, size=(n, len(GENERA)))
    share = counts[:, :2].sum(axis=1) / counts.sum(axis=1)
    samples = {"sample": [f"S{number}" for number in range(n)]}
    metadata = samples | {
        "state": np.where(share > 1 / 3, "ill", "healthy"),
        "site": [f"site{seed}-{number // 2}" for number in range(n)],
        "age": rng.uniform(20, 70, n),
        "gas": 10 ** (3 * share),
        "t_1": share + rng.normal(0, 0.01, n),
        "t_2": [None, *(2 * share[1:])],
        "noise": rng.normal(size=n),
    }
    folder.mkdir(exist_ok=True)
    table = pl.DataFrame(samples | dict(zip(GENERA, counts.T, strict=True)))
    return Study(folder, table, pl.DataFrame(metadata)).save()


@pytest.fixture(scope="module")
def mb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    mb = Command(folder / "workspace")
    cohort(folder, 0).add(mb, "--target", "state", "--unit", "site", "--covariate", "age")
    quickly(mb, "study")
    return mb


def quickly(mb, name):
    mb.configure(name, "scifi", search="stepwise", scale="abundance", max_groups=1)
    mb.configure(name, "evidence", seeds=0)
    mb("run", name, "--asset", "consensus_groups")


@pytest.fixture
def other(tmp_path):
    return cohort(tmp_path / "other", 1)


def validation(study, *options, dataset="study"):
    files = study.save().table_file, "--metadata", study.metadata_file
    return "validate", dataset, *files, "--name", "other", *options


def members(mb):
    return [
        row[0] for row in mb.rows("SELECT feature FROM consensus_groups WHERE dataset = 'study'")
    ]


def test_another_reference_and_other_spellings_give_the_same_score(mb, other, tmp_path):
    query = "SELECT value, low, high FROM validation_scores WHERE metric = 'auroc'"
    file = mb.home / "datasets" / "study.toml"
    file.write_text("# My note\n" + file.read_text())
    assert "60 samples in 30 units" in mb(*validation(other)).out
    ((value, low, high),) = before = mb.rows(query)
    assert 0.8 < low <= value <= high
    assert mb.rows("SELECT holds, verdict FROM validation_directions") == [(True, "holds")]

    other.counts = other.counts.rename(IN_GTDB)
    spelt = pl.col("state").replace({"ill": "ILL", "healthy": "well"})
    other.metadata = other.metadata.with_columns(spelt).rename({"state": "diagnosis"})
    outcome = mb(*validation(other, "--target", "diagnosis", "--class", "Well=healthy"))
    assert mb.rows(query) == before
    assert "scifi_ensemble took" not in outcome.err
    assert file.read_text().startswith("# My note")
    assert len(tomllib.loads(file.read_text())["validations"]) == 1
    matches = "SELECT model_feature, rule FROM validation_matches WHERE feature LIKE '%_A'"
    assert mb.rows(matches) == [("Blautia", "part of it")]

    listed = tmp_path / "matches.tsv"
    options = "--metadata", other.metadata_file, "--matches", listed
    printed = mb("predict", "study", other.table_file, *options).out
    assert set(pl.read_csv(io.StringIO(printed), separator="\t")["status"]) == {"ok"}
    assert pl.read_csv(listed, separator="\t")["model_feature"].to_list() == GENERA


def test_training_samples_and_unknown_classes_are_left_out(mb, other, tmp_path):
    training = cohort(tmp_path / "training", 0)
    other.counts = pl.concat([training.counts[:3], other.counts[3:]])
    other.metadata[59, "state"] = "adenoma"
    assert "lacks the class 'adenoma'" in mb(*validation(other)).out
    assert dict(mb.rows("SELECT status, count(*) FROM validation_samples GROUP BY 1")) == {
        "used in training": 3,
        "of a unit used in training": 1,
        "no known class": 1,
        "ok": 55,
    }


def test_a_missing_member_and_a_reversed_direction_are_reported(mb, other):
    lost = members(mb)[0]
    other.counts = other.counts.drop(lost)
    swapped = pl.col("state").replace({"ill": "healthy", "healthy": "ill"})
    other.metadata = other.metadata.with_columns(swapped).drop("age")
    printed = mb(*validation(other)).out
    assert f"count as zero: {lost}" in printed
    assert "lacks 'age'" in printed
    assert mb.rows("SELECT feature FROM validation_members WHERE missing") == [(lost,)]
    assert mb.rows("SELECT holds, verdict FROM validation_directions") == [(False, "is reversed")]


def test_a_failure_leaves_the_file_as_it_was(mb, other, tmp_path, monkeypatch):
    file = mb.home / "datasets" / "study.toml"
    before = file.read_bytes()
    assert "60 samples, used in training" in mb.attempt(*validation(cohort(tmp_path, 0))).err
    assert "no column 'stat'" in mb.attempt(*validation(other, "--target", "stat")).err
    assert "HERE=TRAINED" in mb.attempt(*validation(other, "--class", "ill")).err

    def fail(*_):
        raise InputError("The run failed.")

    monkeypatch.setattr("mb_assets.cli.validate.run_plan", fail)
    assert mb.attempt(*validation(other, "--unit", "none")).status == 1
    assert file.read_bytes() == before
    assert "is a biome dataset" in mb.attempt(*validation(other, dataset="simulated-biomes")).err


def test_several_targets_join_the_report_and_the_export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mb, other = Command(tmp_path / "workspace"), cohort(tmp_path / "other", 1)
    cohort(tmp_path, 0).add(mb, "--target", "t_*", "gas", "noise")
    quickly(mb, "study")
    other.metadata = other.metadata.with_columns(pl.col("gas") * 50)
    assert "different scales" in mb(*validation(other)).out
    scores = dict(mb.rows("SELECT target || ' ' || metric, value FROM validation_scores"))
    assert scores.keys() == {"t_* r2", "t_* spearman", "gas r2", "gas spearman"}
    assert scores["gas r2"] < 0 < 0.8 < min(scores["gas spearman"], scores["t_* r2"])

    mb("run", "study")
    mb("export", "study", "frozen")
    page = (tmp_path / "frozen" / "report.html").read_text()
    assert "Validation in other studies" in page
    assert "In other, 60 samples were scored" in page
    assert "other table:counts.csv" in page
    assert (tmp_path / "frozen" / "tables" / "validation_scores.tsv").is_file()
    for file, path in (
        (tmp_path / "frozen" / "study.toml", str(other.table_file)),
        (mb.home / "datasets" / "study.toml", "../../other/counts.csv"),
    ):
        assert tomllib.loads(file.read_text())["validations"][0]["table"] == path
    other.metadata = other.metadata.head(50)
    other.save()
    assert "input changed: other metadata" in mb("status", "study").out


def test_a_model_without_groups_has_nothing_to_validate(tmp_path, other):
    mb = Command(tmp_path / "workspace")
    cohort(tmp_path, 0).add(mb, "--target", "noise")
    assert "`mb run study` first" in mb.attempt(*validation(other)).err
    quickly(mb, "study")
    assert "nothing to validate" in mb(*validation(other)).out
    assert mb.rows("FROM validation_scores") == []
