"""A plan that is being carried out, wherever that happens.

With several cores the steps go to a second process. Their code loads there while Dagster loads
here, and they need not wait while it records their events.
"""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from mb_assets.engine.execution import Attempt, Progress, Watcher
from mb_assets.engine.freshness import latest_results
from mb_assets.engine.plan import Plan
from mb_assets.engine.project import Project
from mb_assets.engine.run import Outcome, carry_out
from mb_assets.memory import NotEnoughMemory
from mb_assets.runner.orders import Order
from mb_assets.runner.second_process import SecondProcess
from mb_assets.warehouse.store import Result


@dataclass(frozen=True)
class Course:
    plan: Plan
    run_id: str
    earlier: Mapping[str, Result]
    """The latest results before it began."""
    follow: Callable[[Watcher], Iterator[Outcome]]
    """Gives each task's outcome, and tells the watcher what happens on the way."""


@dataclass(frozen=True, kw_only=True)
class Runner:
    executor: Executor | None = None
    """For steps that run in this process."""
    second: SecondProcess | None = None

    def begin(self, project: Project, plan: Plan, *, run_id: str, device: str) -> Course:
        """Nothing is computed until the course is followed, but a second process can load."""
        course = partial(Course, plan, run_id, latest_results(project, plan.dataset))
        if plan.due and self.second and (channel := self.second.start()):
            _tell(channel, Order.of(project, plan, run_id=run_id, device=device))
            return course(partial(_relayed, self.second, channel, plan))
        attempt = Attempt(run_id=run_id, device=device, executor=self.executor)
        return course(lambda watcher: carry_out(project, plan, replace(attempt, watcher=watcher)))


def _relayed(
    second: SecondProcess, channel: Connection, plan: Plan, watcher: Watcher
) -> Iterator[Outcome]:
    steps = {task.step.name: task.step for task in plan.tasks}
    progress: Progress = lambda *_: None  # noqa: E731
    # After a failure the process may have lost workers, so the next dataset gets a new one.
    is_sound, has_ended = True, False
    try:
        _tell(channel, "go")
        with ExitStack() as watching, ExitStack() as holding:
            while not has_ended:
                match _heard(channel):
                    case "watching", name:
                        progress = watching.enter_context(watcher.watching(steps[name]))
                    case "progress", done, total:
                        progress(done, total)
                    case "computing", name, reason:
                        watcher.computing(steps[name], reason)
                    case "holding", card:
                        holding.enter_context(watcher.holding(card))
                        _tell(channel, "held")
                    case "outcome", name, result:
                        holding.close()
                        watching.close()
                        is_sound &= isinstance(result, Result)
                        yield Outcome(steps[name], result)
                    case "error", error:
                        raise error
                    case ("end",):
                        has_ended = True
    finally:
        if not (is_sound and has_ended):
            second.close()


def _tell(channel: Connection, message: object) -> None:
    """If the process is gone, listening will tell."""
    with suppress(ConnectionError):
        channel.send(message)


def _heard(channel: Connection) -> Any:
    try:
        return channel.recv()
    except (EOFError, OSError):
        raise NotEnoughMemory(
            "The process that computes the results was ended from outside, which mostly means "
            "that it ran out of memory. Use fewer features or samples, or set MB_CORES=1."
        ) from None
