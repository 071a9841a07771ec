"""Running one step for one dataset: reuse, compute, check, store."""

import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from filelock import FileLock

from mb_assets.disk import fullness_explained
from mb_assets.engine.freshness import State, assess, recipe_of, software_change, upstream_results
from mb_assets.engine.project import Project
from mb_assets.engine.step import Context, Dataset, Output, Step
from mb_assets.engine.training import local_card
from mb_assets.errors import InputError
from mb_assets.memory import exhaustion_explained
from mb_assets.warehouse.store import Record, Result, Store, table_file
from mb_assets.workspace import DAMAGED, Workspace, digest_file

DECLARATION_CHECK = "tables_match_declarations"


class CheckFailure(InputError):
    """Blocking checks failed. `problems` holds what each of them found."""

    def __init__(self, problems: Mapping[str, list[str]]) -> None:
        super().__init__("\n".join(line for lines in problems.values() for line in lines))
        self.problems = problems

    def __reduce__(self) -> tuple[Any, ...]:
        return CheckFailure, (self.problems,)


Progress = Callable[[int, int], None]


class Watcher:
    """Hears what a run is doing. This one takes no notice."""

    def watching(self, step: Step[Any]) -> AbstractContextManager[Progress]:
        """Surrounds all work on a step, and gives the function that hears its progress."""
        return nullcontext(lambda *_: None)

    def computing(self, step: Step[Any], reason: str) -> None:
        """The step's result cannot be reused."""

    def holding(self, card: str) -> AbstractContextManager[None]:
        """Surrounds a computation on a GPU of this machine, and may wait for its turn."""
        return nullcontext()


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """How to run steps. None of it changes what counts as up to date."""

    run_id: str
    device: str = "auto"
    executor: Executor | None = None
    watcher: Watcher = field(default_factory=Watcher)


def checks_of(step: Step[Any]) -> dict[str, str]:
    declared = "Every declared table is there, with its columns, no undue gaps and distinct keys."
    return {**step.checks, **({DECLARATION_CHECK: declared} if step.tables else {})}


def partition_lock(workspace: Workspace, partition: str) -> FileLock:
    """Held while a partition's results change, so that a second run waits and then reuses them."""
    return FileLock(workspace.locks / f"partition-{partition}")


def materialise(
    project: Project, step: Step[Any], dataset: Dataset, attempt: Attempt, *, force: bool = False
) -> Result:
    """Bring a step's stored result up to date. Readers see it once it is published."""
    store = Store(project)
    with attempt.watcher.watching(step) as progress, partition_lock(project, dataset.name):
        try:
            with exhaustion_explained(), fullness_explained(project.root):
                step.fetch(dataset, project)
                # Since the plan was made, a download or another run may have changed the state.
                states = assess(project, dataset)
                result, reason = states[step.name].result, states[step.name].stale_reason
                if result is None or reason or force:
                    upstream = _required_upstream(step, dataset, states)
                    last = None if force or reason == DAMAGED else result
                    attempt.watcher.computing(step, reason or "it was forced")
                    with _card_held(step, attempt):
                        result = _compute(project, step, dataset, upstream, attempt, progress, last)
        except Exception as error:
            # On a full disk this fails too, and must not hide the cause.
            with suppress(OSError):
                store.set_failure(step.name, dataset.name, str(error) or repr(error))
            raise
        store.set_failure(step.name, dataset.name, None)
        return result


@contextmanager
def _card_held(step: Step[Any], attempt: Attempt) -> Iterator[None]:
    if not (card := step.uses_gpu and local_card(attempt.device, attempt.executor)):
        yield
        return
    import torch

    with attempt.watcher.holding(card):
        try:
            yield
        finally:
            # The run lives on, and torch would keep the card's memory for it.
            torch.cuda.empty_cache()


def _required_upstream(
    step: Step[Any], dataset: Dataset, states: Mapping[str, State]
) -> dict[str, Result]:
    for up in step.upstream:
        if up.name in states and not up.on_request and (reason := states[up.name].stale_reason):
            raise InputError(
                f"{up.name} of {dataset.name} went stale during the run ({reason}). Run it again."
            )
    return upstream_results(step, states)


def _compute(
    project: Project,
    step: Step[Any],
    dataset: Dataset,
    upstream: Mapping[str, Result],
    attempt: Attempt,
    progress: Progress,
    last: Result | None,
) -> Result:
    store, recipe = Store(project), recipe_of(project, step, dataset, upstream)
    compute: Callable[[Context[Any]], Output] = resolve_name(step.compute)
    with store.draft(step.name, dataset.name) as folder, fullness_explained(folder):
        started = time.perf_counter()
        output = compute(
            Context(
                step=step,
                dataset=dataset,
                workspace=Workspace(project.root),
                upstream=upstream,
                folder=folder,
                device=attempt.device,
                progress=progress,
                executor=attempt.executor,
                earlier=last if last and not software_change(last.record.recipe, recipe) else None,
            )
        )
        checks = _write_and_check(step, dataset, output, folder)
        if recipe_of(project, step, dataset, upstream) != recipe:
            raise InputError(
                f"An input of {dataset.name} changed while it was being read. Run it again."
            )
        record = Record(
            asset=step.name,
            partition=dataset.name,
            run_id=attempt.run_id,
            materialised_at=datetime.now(UTC),
            seconds=round(time.perf_counter() - started, 3),
            recipe=recipe,
            seed=output.seed,
            device=output.device,
            output_digests={
                file.relative_to(folder).as_posix(): digest_file(file)
                for file in sorted(folder.rglob("*"))
                if file.is_file()
            },
            summary=output.summary,
            settings=dataset.model_dump(mode="json"),
            checks=checks,
        )
        return store.commit(folder, record)


def _write_and_check(step: Step[Any], dataset: Dataset, output: Output, folder: Path) -> list[str]:
    """The names of the checks that were made. The tables are judged by their files."""
    problems = dict(output.problems)
    if step.tables and not any(problems.values()):
        for spec, rows in output.tables.items():
            spec.conform(rows, dataset.name).write_parquet(table_file(folder, spec))
        problems[DECLARATION_CHECK] = [
            *(
                problem
                for spec in step.tables
                for problem in spec.problems(table_file(folder, spec), output.new_rows.get(spec))
            ),
            *(f"{spec.name} is not declared." for spec in output.tables if spec not in step.tables),
        ]
    if any(problems.values()):
        raise CheckFailure(problems)
    return list(problems)
