"""Runs on several cores, whose steps are computed by a second process and its workers."""

import signal
import subprocess
from contextlib import contextmanager
from multiprocessing import Pipe
from threading import Thread
from unittest.mock import Mock

import dagster as dg
import pytest

from mb_assets import InputError
from mb_assets.cli import progress
from mb_assets.defs.instance import open_instance
from mb_assets.engine.dataset_files import load_dataset
from mb_assets.engine.execution import Watcher
from mb_assets.engine.plan import Selection
from mb_assets.engine.publishing import published_results
from mb_assets.engine.reports import figure_files
from mb_assets.engine.run import plan_run
from mb_assets.registry import open_project
from mb_assets.runner.course import Runner
from mb_assets.runner.relay import Relay
from tests.dask_workers.conftest import wait_until
from tests.dask_workers.test_local import is_alive
from tests.faults.processes import Process
from tests.platform.conftest import simulated_study


@pytest.fixture
def mb(mb, tmp_path):
    simulated_study(tmp_path).add(mb)
    return mb


def digests(mb):
    results = published_results(open_project(mb.home))["study"]
    return {name: each.record.output_digests for name, each in results.items()}


def test_it_gives_the_same_files_and_events_and_outlives_a_failure(mb, monkeypatch):
    mb("run")
    alone = digests(mb)
    text = (mb.home / "datasets" / "study.toml").read_text()
    (mb.home / "datasets" / "faulty.toml").write_text(text)
    mb.configure("faulty", "scifi", colour="red")

    monkeypatch.setenv("MB_CORES", "2")
    outcome = mb.attempt("run", "faulty", "study", "--force")
    assert (outcome.status, "has no setting 'colour'" in outcome.err) == (1, True)
    assert digests(mb) == alone
    ((run_id,),) = mb.rows("SELECT DISTINCT run_id FROM lineage WHERE dataset = 'study'")
    with open_instance(open_project(mb.home)) as instance:
        assert instance.get_run_by_id(run_id).is_success
        made = instance.all_logs(run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
    assert {each.dagster_event.asset_key.to_user_string() for each in made} == alone.keys()


def test_a_run_that_fails_before_its_steps_leaves_nothing_for_the_next(mb, monkeypatch):
    (mb.home / "datasets" / "first.toml").write_text((mb.home / "datasets/study.toml").read_text())
    follow = progress.follow_with_progress

    def failing(project, course):
        if course.plan.dataset.name == "first":
            raise InputError("Dagster could not start.")
        follow(project, course)

    monkeypatch.setenv("MB_CORES", "2")
    monkeypatch.setattr(progress, "follow_with_progress", failing)
    assert mb.attempt("run", "first", "study", "--asset", "raw_tables").status == 1
    assert mb.rows("SELECT dataset, asset FROM lineage") == [("study", "raw_tables")]


def test_the_painter_draws_the_key_figures(mb, monkeypatch):
    monkeypatch.setenv("MB_CORES", "2")
    monkeypatch.setattr(figure_files, "preview", here := Mock(return_value=None))
    mb("run", "--asset", "scifi_ensemble")
    assert [call.args[1].name for call in here.call_args_list] == ["raw_tables", "feature_table"]
    project = open_project(mb.home)
    result = published_results(project)["study"]["scifi_ensemble"]
    assert figure_files.figure_file(project, result).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("end", ["Ctrl-C", "run killed", "second process killed", "painter killed"])
def test_no_process_is_left_however_it_ends(mb, end):
    # The painter is missed only when there is news for it.
    n_steps = 1_000 if end == "painter killed" else 100_000
    mb.configure("study", "scifi", search="gumbel", n_steps=n_steps)
    run = Process(mb.home, "run", MB_CORES="2")
    assert run.wait_until(lambda: any(mb.home.glob("store/scifi_ensemble/study/*/")))
    second, painter, *workers = family = run.family()
    assert len(workers) == 2
    if end == "Ctrl-C":
        for each in family:
            each.send_signal(signal.SIGINT)
        run.send(signal.SIGINT)
    elif end == "run killed":
        run.send(signal.SIGKILL)
    else:
        (painter if end == "painter killed" else second).kill()
    outcome = run.outcome()
    wait_until(lambda: not any(map(is_alive, family)), seconds=30)
    assert "Traceback" not in outcome.err
    if end == "Ctrl-C":
        assert (outcome.status, list(mb.home.glob("store/scifi_ensemble/study/*/"))) == (130, [])
    if end in ("second process killed", "painter killed"):
        assert (outcome.status, "ran out of memory" in outcome.err) == (1, True)


def test_the_steps_run_here_if_no_process_may_start(mb, monkeypatch):
    popen = subprocess.Popen

    def refusing(command, **options):
        if "mb_assets.runner" in command:
            raise PermissionError
        return popen(command, **options)

    monkeypatch.setenv("MB_CORES", "2")
    monkeypatch.setattr(subprocess, "Popen", refusing)
    mb("run", "--asset", "raw_tables")
    assert list(digests(mb)) == ["raw_tables"]


def test_it_computes_on_a_gpu_only_while_the_run_holds_the_card(mb):
    project, (ours, theirs), happened = open_project(mb.home), Pipe(), []
    plan = plan_run(project, load_dataset(project, "study"), Selection(assets=["raw_tables"]))

    class Pool(Watcher):
        @contextmanager
        def holding(self, card):
            happened.append(f"{card} claimed")
            yield
            happened.append("freed")

    def second_process():
        assert (theirs.recv().run_id, theirs.recv()) == ("", "go")
        with (relay := Relay(theirs, theirs)).holding("cuda:0"):
            happened.append("computed")
        relay.tell("outcome", "raw_tables", None)
        relay.tell("end")

    with ours, theirs:
        Thread(target=second_process, daemon=True).start()
        course = Runner(second=Mock(start=lambda: ours)).begin(project, plan, run_id="", device="")
        happened.extend("recorded" for _ in course.follow(Pool()))
    assert happened == ["cuda:0 claimed", "computed", "freed", "recorded"]
