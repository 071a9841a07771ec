"""Runs as the UI launches them. tests/browser drives the UI itself."""

import asyncio
import logging
import shutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import dagster as dg
import httpx
import pytest
import tomlkit
from filelock import FileLock
from starlette.responses import Response

from mb_assets.defs.definitions import defs
from mb_assets.defs.instance import open_instance
from mb_assets.defs.liveness import alive
from mb_assets.defs.partitions import register_datasets
from mb_assets.defs.progress import logged_progress
from mb_assets.defs.resources import Platform
from mb_assets.defs.runs import Runs
from mb_assets.defs.workspace_sensor import workspace_sensor
from mb_assets.engine import execution
from mb_assets.engine.training import local_card
from mb_assets.registry import KINDS, open_project
from mb_assets.web.guard import guarded
from tests.conftest import Command
from tests.gpu.pretend import pretend_gpu
from tests.platform.conftest import simulated_study


@pytest.fixture(scope="module")
def new_workspace(tmp_path_factory):
    """Dagster takes a while to create its tables, so each test gets a copy of these."""
    folder = tmp_path_factory.mktemp("ui")
    mb = Command(folder / "workspace")
    simulated_study(folder).add(mb)
    mb.configure("study", "evidence", permutations=1)
    with open_instance(open_project(mb.home)):
        pass
    return folder


@pytest.fixture
def instance(mb, new_workspace):
    shutil.copytree(new_workspace, mb.home.parent, symlinks=True, dirs_exist_ok=True)
    with open_instance(open_project(mb.home)) as instance:
        yield instance


@pytest.fixture
def launch(mb, instance):
    def run(*assets, job=None, dataset="study", slow_assets=False, **settings):
        platform = {"home": str(mb.home), "slow_assets": slow_assets}
        resources = {"platform": platform, "dataset_settings": settings}
        found = defs.resolve_job_def(job) if job else defs.resolve_implicit_global_asset_job_def()
        return found.execute_in_process(
            {"resources": {name: {"config": config} for name, config in resources.items()}},
            instance,
            partition_key=dataset,
            asset_selection=[dg.AssetKey(name) for name in assets] or None,
            raise_on_error=False,
        )

    return run


def recorded(result):
    """The metadata of each materialisation, by asset, in the order of the events."""
    events = (event.materialization for event in result.get_asset_materialization_events())
    return {
        e.asset_key.to_user_string(): {k: v.value for k, v in e.metadata.items()} for e in events
    }


def checks(result):
    evaluations = result.get_asset_check_evaluations()
    return {(e.asset_key.to_user_string(), e.check_name): e.passed for e in evaluations}


def failure(result):
    (event,) = result.get_step_failure_events()
    return event.step_failure_data.error


def test_each_kind_has_its_own_partitions_and_job(instance):
    dg.Definitions.validate_loadable(defs)
    graph = defs.resolve_asset_graph()
    for kind in KINDS:
        nodes = [graph.get(dg.AssetKey(step.name)) for step in kind.steps]
        assert all(node.description and node.check_keys for node in nodes)
        assert {node.partitions_def.name for node in nodes} == {f"{kind.name}_dataset"}
        job = defs.resolve_job_def(f"update_{kind.name}_dataset")
        assert job.partitions_def.name == f"{kind.name}_dataset"
    assert instance.get_dynamic_partitions("biome_dataset") == ["simulated-biomes"]
    assert "study" in instance.get_dynamic_partitions("function_dataset")


def test_the_job_records_what_it_made_and_ends_on_the_report(mb, launch):
    mb.configure("study", "evidence", seeds=0)
    result = launch(job="update_function_dataset")
    assert result.success
    made = {asset for (asset,) in mb.rows("SELECT asset FROM lineage")}
    assert set(recorded(result)) == {asset for asset, _ in checks(result)} == made
    assert list(recorded(result))[-1] == "function_report"
    assert not made & {"permutation_test", "crm_fits", "biome_report"}
    assert checks(result)["feature_table", "targets_vary"]

    again = launch(job="update_function_dataset", slow_assets=True)
    computed = {
        a for a, shown in recorded(again).items() if shown["computed by run"] == again.run_id
    }
    assert computed == {"permutation_test", "function_report"}
    assert ("feature_table", "targets_vary") not in checks(again)
    assert checks(again)["permutation_test", "tables_match_declarations"]


def test_what_is_slow_or_does_not_apply_gets_no_event(launch):
    result = launch("feature_table", "crm_fits", "permutation_test")
    assert result.success
    assert list(recorded(result)) == ["raw_tables", "feature_table"]
    assert {asset for asset, _ in checks(result)} == {"raw_tables", "feature_table"}
    assert recorded(result)["raw_tables"]["samples"] == 60


def test_a_slow_asset_selected_alone_is_computed_with_all_that_it_needs(mb, launch):
    assert "1 permutations" in recorded(launch("permutation_test"))["permutation_test"]["finding"]
    assert mb.rows("SELECT count(*) FROM permutation_scores") == [(1,)]


def test_a_dataset_is_refused_by_the_job_of_another_kind(instance, launch):
    instance.add_dynamic_partitions("biome_dataset", ["study"])
    result = launch(job="update_biome_dataset")
    assert "study is a function dataset" in failure(result).message
    assert not recorded(result)


def test_an_edit_shows_as_a_failed_check_until_it_is_undone(mb, instance, launch):
    cursor = None

    def tick():
        nonlocal cursor
        resources = {"platform": Platform(home=str(mb.home))}
        earlier = {run.run_id for run in instance.get_runs()}
        with dg.build_sensor_context(instance, cursor, resources=resources) as context:
            cursor = workspace_sensor.evaluate_tick(context).cursor
        made = [
            entry.dagster_event.event_specific_data
            for run in instance.get_runs()
            if run.run_id not in earlier
            for entry in instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
        ]
        assert {(each.check_name, each.partition) for each in made} <= {("up_to_date", "study")}
        return {each.asset_key.to_user_string(): each.passed or each.description for each in made}

    assert launch("feature_table").success
    assert tick() == {}
    mb.configure("study", "features", abundance="absolute")
    assert tick() == {"feature_table": "setting changed: abundance"}
    assert mb.rows("SELECT asset FROM partitions WHERE stale") == [("feature_table",)]
    assert tick() == {}
    mb.configure("study", "features", abundance="relative")
    assert tick() == {"feature_table": True}

    instance.report_runless_asset_event(dg.AssetMaterialization("crm_fits", partition="study"))
    assert tick() == {"crm_fits": "it does not apply"}


def test_a_failed_branch_does_not_hold_back_a_first_result(mb, launch):
    mb.configure("study", "mechanism", series="absent.csv")
    chain = "raw_tables", "feature_table", "time_series", "scifi_ensemble", "consensus_groups"
    assert not launch(*chain, "crm_fits").success
    assert mb.rows("FROM consensus_groups")


def test_a_backfill_needs_no_study_of_the_datasets_name(instance):
    with dg.partition_loading_context(dynamic_partitions_store=instance):
        parents = defs.resolve_asset_graph().get_parent_partition_keys_for_child(
            "simulated-biomes", dg.AssetKey("study"), dg.AssetKey("study_tables")
        )
    assert parents.required_but_nonexistent_partition_keys == []


def test_settings_from_the_launchpad_are_saved_and_used(mb, launch):
    file = mb.home / "datasets" / "study.toml"
    result = launch("feature_table", features={"abundance": "absolute"}, scifi={"n_groups": 2})
    assert result.success
    assert mb.rows("SELECT min(abundance) > 1 FROM abundances") == [(True,)]
    saved = tomlkit.parse(file.read_text())
    assert (saved["scifi"]["n_groups"], saved["scifi"]["n_steps"]) == (2, 60)


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [({"scifi": {"n_groups": 99}}, "from 1 to 20"), ({"deeptoa": {"epochs": 1}}, "Remove them")],
)
def test_a_bad_setting_fails_with_its_remedy_and_no_cause(mb, launch, settings, remedy):
    file = mb.home / "datasets" / "study.toml"
    before = file.read_text()
    error = failure(launch("raw_tables", **settings))
    assert remedy in error.message
    assert (error.cause, error.context) == (None, None)
    assert file.read_text() == before


def test_a_fault_of_the_code_keeps_its_stack(launch, monkeypatch):
    monkeypatch.setattr("mb_assets.function.inputs.raw.totals", lambda _: 1 / 0)
    assert "<lambda>" in failure(launch("raw_tables")).cause.stack[-1]


def test_the_home_page_learns_the_cause_of_a_failure_outside_any_step(mb, instance, launch):
    runs = Runs(instance, open_project(mb.home), Response())
    assert runs.latest("study") is None
    launch("raw_tables", scifi={"n_groups": 99})
    run = runs.latest("study")
    assert (run.state, run.can_be_stopped) == ("failed", False)
    assert "from 1 to 20" in run.news
    assert "Failure" not in run.news


def test_a_run_waits_for_the_gpu_until_its_holder_dies(mb, instance, launch, monkeypatch):
    monkeypatch.setattr(execution, "local_card", lambda *_: "cuda:0")
    pools = instance.event_log_storage
    pools.set_concurrency_slots("gpu0", 1)
    with ThreadPoolExecutor() as threads:
        with alive(open_project(mb.home), "other"):
            assert pools.claim_concurrency_slot("gpu0", "other", "training").is_claimed
            run = threads.submit(launch, "scifi_ensemble")
            while not pools.get_concurrency_info("gpu0").pending_run_ids:
                assert not run.done()
                time.sleep(0.05)
            assert list(mb.home.glob("store/feature_table/study/latest"))
            assert not list(mb.home.glob("store/scifi_ensemble/*"))
        assert run.result().success
    assert pools.get_concurrency_info("gpu0").pending_steps == []


def test_only_work_on_a_gpu_joins_a_pool(monkeypatch):
    devices = ["cpu", "auto", "cuda", "cuda:0", "cuda:1"]
    with pretend_gpu(), monkeypatch.context() as patch:
        patch.setattr("torch.cuda.device_count", lambda: 2)
        assert [local_card(each, None) for each in devices] == [None, *["cuda:0"] * 3, "cuda:1"]
    assert local_card("auto", None) is None


def test_a_download_is_a_partition_only_once_it_is_named(mb, monkeypatch):
    monkeypatch.delenv("MB_MIRROR")
    workspace = open_project(mb.home)
    with open_instance(workspace) as instance:
        instance.add_dynamic_partitions("function_dataset", ["gut-butyrate", "../mistyped"])
        register_datasets(instance, workspace)
        names = instance.get_dynamic_partitions("function_dataset")
    assert {name for name in names if not name.startswith("simulated-")} == {"gut-butyrate"}


def test_a_long_step_logs_its_progress(caplog, monkeypatch):
    monkeypatch.setattr("mb_assets.defs.progress._LEAST_SECONDS_BETWEEN_LOGS", 0.01)
    with caplog.at_level(logging.INFO), logged_progress(logging.getLogger(), "folds") as advance:
        advance(2, 5)
        deadline = time.monotonic() + 60
        while "folds: 2 of 5 done" not in caplog.text:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_a_port_in_use_gets_a_message(mb):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in mb.attempt("ui", "--port", taken.getsockname()[1]).err


def test_a_second_ui_for_one_workspace_is_refused(mb):
    with FileLock(mb.home / "locks" / "ui"):
        assert "Another `mb ui`" in mb.attempt("ui", "--port", 0).err


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Origin": "http://127.0.0.1:3000"}, 200),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Origin": "http://127.0.0.1:8888"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "https://other.test"}, 403),
        ({"Host": "other.test", "Origin": "http://other.test"}, 400),
    ],
)
def test_only_the_uis_own_pages_may_use_it(headers, status):
    async def post():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(guarded(Response()))) as client:
            return await client.post("http://127.0.0.1:3000/graphql", json={}, headers=headers)

    assert asyncio.run(post()).status_code == status
