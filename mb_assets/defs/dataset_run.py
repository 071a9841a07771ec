"""One dataset's run, told to Dagster as events."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

import dagster as dg

from mb_assets.defs.gpu_pool import gpu_slot
from mb_assets.defs.metadata import result_metadata
from mb_assets.defs.parts import changed_parts
from mb_assets.defs.progress import logged_progress
from mb_assets.defs.resources import Listener
from mb_assets.defs.staleness import FRESHNESS_CHECK, check_evaluation
from mb_assets.engine.execution import CheckFailure, Progress, Watcher
from mb_assets.engine.project import Project
from mb_assets.engine.step import Dataset, Step
from mb_assets.errors import InputError
from mb_assets.runner.course import Course
from mb_assets.warehouse.store import Result

Event = (
    dg.MaterializeResult | dg.AssetMaterialization | dg.AssetCheckResult | dg.AssetCheckEvaluation
)


@dataclass(frozen=True)
class DatasetRun(Watcher):
    context: dg.AssetExecutionContext
    project: Project
    course: Course
    listener: Listener

    @property
    def dataset(self) -> Dataset:
        return self.course.plan.dataset

    def events(self) -> Iterator[Event]:
        for name, reason in self.course.plan.skipped.items():
            self.context.log.info("Leaving out %s: %s.", name, reason)
        failures = {}
        for outcome in self.course.follow(self):
            step, result = outcome.step, outcome.result
            if isinstance(result, Result):
                yield from self._recorded(step, result, self.course.earlier.get(step.name))
                continue
            if isinstance(result, CheckFailure):
                yield from self._checks(step, result.problems)
            failures[step.name] = result
            self.listener.failed(step.name, result)
        for error in failures.values():
            if not isinstance(error, InputError | OSError):
                raise error
        if failures:
            raise InputError("\n".join(f"{name}: {error}" for name, error in failures.items()))

    @contextmanager
    def watching(self, step: Step[Any]) -> Iterator[Progress]:
        with logged_progress(self.context.log, step.name) as log:

            def progress(done: int, total: int) -> None:
                self.listener.advanced(step.name, done, total)
                log(done, total)

            self.listener.advanced(step.name, 0, 1)
            yield progress

    def computing(self, step: Step[Any], reason: str) -> None:
        self.context.log.info("Computing %s: %s.", step.name, reason.rstrip("."))

    def holding(self, card: str) -> AbstractContextManager[None]:
        return gpu_slot(self.context, self.project, card)

    def _recorded(self, step: Step[Any], result: Result, earlier: Result | None) -> Iterator[Event]:
        """A selected result that was up to date is recorded again, with the run that made it.

        Otherwise Dagster would show it as failed if a later step failed, or after a backfill.
        """
        is_new = result.record.run_id == self.context.run.run_id
        self.listener.finished(step.name, result.record.seconds if is_new else None)
        if step.parts:
            yield from changed_parts(self.context.instance, self.project, step, earlier, result)
        metadata = result_metadata(self.project, self.dataset, step, result)
        key = dg.AssetKey(step.name)
        if key in self.context.selected_asset_keys:
            version = dg.DataVersion(result.digest)
            yield dg.MaterializeResult(asset_key=key, metadata=metadata, data_version=version)
        else:
            tags = {"dagster/data_version": result.digest}
            yield dg.AssetMaterialization(key, None, metadata, self.dataset.name, tags)
        made = [*(result.record.checks if is_new else []), FRESHNESS_CHECK]
        yield from self._checks(step, dict.fromkeys(made, ()))

    def _checks(self, step: Step[Any], problems: Mapping[str, Sequence[str]]) -> Iterator[Event]:
        for check, found in problems.items():
            made = check_evaluation(step.name, self.dataset.name, check, found)
            if made.asset_check_key in self.context.selected_asset_check_keys:
                yield dg.AssetCheckResult(
                    passed=made.passed,
                    asset_key=made.asset_key,
                    check_name=check,
                    description=made.description,
                    severity=made.severity,
                )
            else:
                yield made
