import os
import time
from functools import partial

import pytest

from mb_assets import InputError, memory
from mb_assets.engine.cores import CoreExecutor, usable_cores
from mb_assets.engine.execution import CheckFailure
from mb_assets.errors import portable

# These workers run only the functions below, which need none of the tests' threads.
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning")


@pytest.fixture
def executor():
    with CoreExecutor(2, on_start=lambda: None) as opened:
        yield opened


def where(job):
    return job, os.getpid()


def dying_elsewhere(home, job):
    if job == 5 and os.getpid() != home:
        os._exit(9)
    return job


def refusing(job):
    if job:
        time.sleep(600)
    raise InputError("No.")


def test_outcomes_come_in_order_from_the_same_workers_each_time(executor):
    jobs, places = zip(*executor.map(where, iter(range(30))), strict=True)
    assert jobs == tuple(range(30))
    assert os.getpid() not in places
    assert set(executor.map(lambda _: os.getpid(), range(9))) == set(places)


def test_a_slow_job_keeps_its_place_and_bounds_those_that_are_taken(executor):
    delays = iter([0.2, *[0] * 20])
    outcomes = executor.map(lambda delay: time.sleep(delay) or delay, delays)
    assert next(outcomes) == 0.2
    assert len(list(delays)) == 13
    assert list(outcomes) == [0] * 7


def test_two_sets_of_jobs_at_once_keep_their_own_outcomes(executor):
    both = zip(executor.map(str, range(9)), executor.map(float, range(9)), strict=True)
    assert list(both) == [(str(n), n) for n in range(9)]


def test_jobs_stay_here_if_memory_is_short(executor, monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: (1.5e9, ""))
    assert list(executor.map(where, range(3))) == list(map(where, range(3)))


def test_the_jobs_of_a_killed_worker_are_done_here(executor):
    assert list(executor.map(partial(dying_elsewhere, os.getpid()), range(20))) == list(range(20))
    assert list(executor.map(str, range(3))) == ["0", "1", "2"]


def test_an_error_arrives_as_it_is_and_ends_the_other_jobs(executor):
    with pytest.raises(InputError, match="No"):
        list(executor.map(refusing, range(3)))
    assert list(executor.map(str, range(3))) == ["0", "1", "2"]


def test_a_fault_of_the_code_brings_its_traceback(executor):
    with pytest.raises(ZeroDivisionError) as caught:
        list(executor.map(lambda job: 1 / job, range(3)))
    assert "in <lambda>" in caught.value.__notes__[0]


def test_an_error_that_cannot_travel_keeps_its_message():
    class Refusal(InputError):
        pass

    assert repr(portable(Refusal("No."))) == "InputError('No.')"
    assert portable(CheckFailure({"check": ["Wrong."]})).problems == {"check": ["Wrong."]}


@pytest.mark.parametrize("text", ["0", "all", "-1"])
def test_a_wrong_number_of_cores_is_named(monkeypatch, text):
    monkeypatch.setenv("MB_CORES", text)
    with pytest.raises(InputError, match="MB_CORES"):
        usable_cores()
