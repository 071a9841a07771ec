import hashlib
import io
import itertools
import json
import shutil
import subprocess
import sys

import dagster as dg
import numpy as np
import polars as pl
import pytest

from mb_assets import SCiFI
from mb_assets.defs.instance import open_instance
from mb_assets.engine import software
from mb_assets.registry import open_project
from tests.conftest import Command
from tests.platform.conftest import QUICK, simulated_study

CHAIN = ["raw_tables", "feature_table", "scifi_ensemble", "consensus_groups"]
GROUPS = ("--asset", "consensus_groups")


@pytest.fixture(scope="module")
def finished_project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    mb = Command(folder / "workspace")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        simulated_study(folder).add(mb, "--unit", "site")
    mb("run", *GROUPS)
    return folder


@pytest.fixture
def project(finished_project, tmp_path):
    """A copy of the finished project, in a folder whose name is awkward in a path and in SQL."""
    folder = tmp_path / "Zoë's [new] dataset=x copy"
    shutil.copytree(finished_project, folder, symlinks=True)
    return Command(folder / "workspace"), simulated_study(folder)


def run_ids(mb):
    return dict(mb.rows("SELECT asset, run_id FROM lineage"))


def recomputed(mb, *options):
    mb("status")
    before = run_ids(mb)
    mb("run", *GROUPS, *options)
    return [asset for asset in CHAIN if run_ids(mb)[asset] != before[asset]]


def test_the_assets_give_what_the_estimator_gives(project):
    mb, study = project
    counts = study.counts.drop("sample").to_numpy()
    model = SCiFI(n_groups=1, random_state=0, **QUICK).fit(
        counts / counts.sum(axis=1, keepdims=True),
        study.metadata["rate"],
        groups=study.metadata["site"],
    )
    printed = pl.read_csv(io.StringIO(mb("sql", "FROM consensus_groups ORDER BY feature").out))
    assert printed["feature"].to_list() == [f"otu{i}" for i in np.flatnonzero(model.labels_ >= 0)]
    assert printed["support"].to_list() == list(model.support_[model.labels_ >= 0]) != []


def test_scores_are_of_held_out_units(project):
    mb, _ = project
    mb("status")
    assert (
        mb.rows(
            "SELECT count(DISTINCT split) AS n FROM scifi_predictions JOIN samples USING (sample) "
            "GROUP BY unit HAVING n > 1"
        )
        == []
    )
    from_predictions = mb.rows(
        "SELECT 1 - avg((observed - predicted) ^ 2) / var_pop(observed) FROM scifi_predictions "
        "GROUP BY split ORDER BY split"
    )
    stored = mb.rows("SELECT r2 FROM scifi_scores WHERE n_groups = 1 ORDER BY split")
    np.testing.assert_allclose(stored, from_predictions)
    assert len(stored) == 5
    assert min(stored)[0] > 0.8


def test_lineage_leads_back_to_the_files(project):
    mb, study = project
    mb("status")
    rows = mb.rows("SELECT asset, input_digests, output_digest FROM lineage")
    inputs = {asset: json.loads(digests) for asset, digests, _ in rows}
    outputs = {asset: digest for asset, _, digest in rows}
    assert hashlib.sha256(study.table_file.read_bytes()).hexdigest() in inputs[CHAIN[0]].values()
    for earlier, later in itertools.pairwise(CHAIN):
        assert inputs[later][earlier] == outputs[earlier]
    assert mb.rows(
        "SELECT seed, device, parameters->>'n_groups' FROM lineage WHERE asset = 'scifi_ensemble'"
    ) == [(0, "cpu", "1")]


def test_only_what_is_stale_runs_again(project):
    mb, study = project
    assert recomputed(mb) == []
    study.table_file.touch()
    assert recomputed(mb) == []

    study.table_file.write_bytes(study.table_file.read_bytes() + b"\n")
    assert "input changed: table:counts.csv" in mb("status").out
    assert mb.rows("SELECT bool_and(stale) FROM partitions") == [(True,)]
    assert recomputed(mb) == ["raw_tables"]
    assert mb.rows("SELECT bool_or(stale) FROM partitions") == [(False,)]

    mb.configure("study", "scifi", seed=1)
    assert "setting changed: seed" in mb("status", "study").out
    assert recomputed(mb) == ["scifi_ensemble", "consensus_groups"]


def test_a_query_warns_of_stale_rows_as_soon_as_anything_changes(project):
    mb, study = project
    assert mb("sql", "FROM samples").err == ""
    mb.configure("study", "scifi", seed=1)
    assert "Rows of study are stale (setting changed: seed)" in mb("sql", "FROM samples").err
    mb.configure("study", "scifi", seed=0)
    assert mb("sql", "FROM samples").err == ""
    study.table_file.write_bytes(study.table_file.read_bytes() + b"\n")
    assert "stale (input changed: table:counts.csv)" in mb("sql", "FROM samples").err


def test_only_a_query_that_writes_is_told_that_it_may_not(project):
    mb, _ = project
    assert "only reads" in mb.attempt("sql", "CREATE TABLE mine AS SELECT 1").err
    assert "only reads" not in mb.attempt("sql", "SELECT 'read-only'::INT").err


def test_a_new_numerical_library_redoes_the_steps_that_use_it(project, monkeypatch):
    mb, _ = project
    installed = software.installed_version
    monkeypatch.setattr(
        software, "installed_version", lambda name: "99" if name == "torch" else installed(name)
    )
    assert "library changed: torch" in mb("status").out
    assert recomputed(mb) == ["scifi_ensemble", "consensus_groups"]


def test_a_run_carries_the_jobs_name_and_records_only_what_was_due(project):
    mb, _ = project
    mb.configure("study", "scifi", seed=1)
    mb("run", *GROUPS)
    with open_instance(open_project(mb.home)) as instance:
        (run,) = instance.get_runs(limit=1)
        events = instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
    assert run.job_name == "update_function_dataset"
    assert [event.dagster_event.asset_key.to_user_string() for event in events] == CHAIN[2:]


def test_a_seed_fixes_every_byte(project):
    mb, _ = project
    mb("status")
    digests = mb.rows("SELECT output_digest FROM lineage")
    assert recomputed(mb, "--force") == CHAIN
    assert mb.rows("SELECT output_digest FROM lineage") == digests
    assert "Freed" in mb("prune").out
    assert len(list(mb.home.glob("store/*/study/*/"))) == len(CHAIN)
    assert mb.rows("SELECT count(*) FROM samples") == [(60,)]


def test_a_failed_check_stops_the_chain_and_keeps_the_earlier_result(project):
    mb, study = project
    mb("status")
    before = run_ids(mb)
    study.metadata = study.metadata.with_columns(rate=1.0)
    study.save()
    outcome = mb.attempt("run", "study")
    assert outcome.status == 1
    assert "'rate' is constant" in outcome.err
    assert run_ids(mb) == before
    assert mb.rows("SELECT bool_and(stale) FROM partitions") == [(True,)]
    assert mb.rows("SELECT max(number) > 1 FROM raw_metadata WHERE variable = 'rate'") == [(True,)]
    assert "failed" in mb("status").out

    with open_instance(open_project(mb.home)) as instance:
        events = instance.all_logs(
            instance.get_runs(limit=1)[0].run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION
        )
    evaluations = [event.dagster_event.event_specific_data for event in events]
    assert [(e.check_name, e.partition) for e in evaluations if not e.passed] == [
        ("targets_vary", "study")
    ]

    simulated_study(study.folder)
    mb("run", *GROUPS)
    mb.configure("study", "features", abundance="absolute")
    assert "failed" not in mb("status", "study").out


def test_a_damaged_result_is_computed_again(project):
    mb, _ = project
    next(mb.home.glob("store/feature_table/study/*/targets.parquet")).write_bytes(b"PAR1")
    assert recomputed(mb) == ["feature_table"]
    assert mb.rows("SELECT count(*) FROM targets") == [(60,)]


def test_removing_a_dataset_leaves_its_input_files(project):
    mb, study = project
    mb("remove", "study")
    assert mb.rows("FROM partitions") == mb.rows("FROM consensus_groups") == []
    assert study.table_file.exists()
    assert "no dataset 'study'" in mb.attempt("run", "study").err
    mb("prune")
    assert not list(mb.home.glob("store/*/study/*/"))


def test_a_newer_workspace_is_refused(project):
    mb, _ = project
    (mb.home / "format-version").write_text("99\n")
    for command in (["run"], ["status"], ["sql", "SELECT 1"]):
        assert "Upgrade mb-assets" in mb.attempt(*command).err


def test_a_misspelt_name_runs_nothing(mb):
    assert "Did you mean 'gut-butyrate'?" in mb.attempt("run", "gut-butyrat").err
    assert not mb.home.exists()


def test_a_killed_run_does_not_hold_a_place_in_the_queue(mb):
    workspace = open_project(mb.home)
    with open_instance(workspace) as instance:
        run = instance.add_run(dg.DagsterRun("job", status=dg.DagsterRunStatus.STARTED))
    (workspace.locks / f"run-{run.run_id}").touch()
    with open_instance(workspace) as instance:
        assert instance.get_run_by_id(run.run_id).status == dg.DagsterRunStatus.FAILURE


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("defs.definitions", "torch sklearn"),
        ("cli.run", "polars pydantic numpy"),
        ("cli.updating", "dagster torch sklearn"),
        ("function.groups.prediction_figures", "sklearn"),
        ("function.predict", "dagster torch sklearn pandas scipy.special"),
        ("function.groups.ensemble", "torch"),
        ("cli.sql", "dagster polars pydantic numpy"),
    ],
)
def test_start_up_imports_nothing_slow(module, unwanted):
    code = f"import sys, mb_assets.{module}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not set(unwanted.split()) & set(loaded.stdout.split())


def test_the_finding_is_printed_before_the_later_assets_run(mb, tmp_path):
    simulated_study(tmp_path).add(mb)
    progress = mb("run", "study", "--asset", "group_effects").err
    assert progress.index("study: So far: Found") < progress.index("group_effects took")
