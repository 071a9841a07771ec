"""Whether a stored result is still the one that its inputs, settings and code would give."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from mb_assets.engine.dataset_files import load_dataset
from mb_assets.engine.project import Project
from mb_assets.engine.software import software_of
from mb_assets.engine.step import Dataset, Step
from mb_assets.errors import InputError
from mb_assets.warehouse.store import Recipe, Result, Store
from mb_assets.workspace import DAMAGED

MISSING = "not materialised yet"


@dataclass(frozen=True)
class State:
    """A step's result for one dataset, and why it needs a run, or None if it does not."""

    step: Step[Any]
    result: Result | None
    stale_reason: str | None


def upstream_results(step: Step[Any], states: Mapping[str, State]) -> dict[str, Result]:
    """The up-to-date results on which a step builds."""
    found = (states.get(up.name) for up in step.upstream)
    return {s.step.name: s.result for s in found if s and s.result and not s.stale_reason}


def parameters_of(step: Step[Any], dataset: Dataset) -> dict[str, Any]:
    """As they read back from a record."""
    return json.loads(json.dumps(step.parameters(dataset)))


def recipe_of(
    project: Project, step: Step[Any], dataset: Dataset, upstream: Mapping[str, Result]
) -> Recipe:
    digests = {name: result.digest for name, result in upstream.items()}
    code_version, libraries = software_of(step, dataset)
    return Recipe(
        parameters=parameters_of(step, dataset),
        input_digests=step.file_digests(dataset, project) | digests,
        code_version=code_version,
        libraries=libraries,
    )


def latest_results(project: Project, dataset: Dataset) -> dict[str, Result]:
    found = (Store(project).latest(step.name, dataset.name) for step in project.steps_of(dataset))
    return {result.record.asset: result for result in found if result is not None}


def has_failure(project: Project, dataset: Dataset) -> bool:
    steps = project.steps_of(dataset)
    return any(Store(project).failure(step.name, dataset.name) for step in steps)


def assess(
    project: Project, dataset: Dataset, results: Mapping[str, Result] | None = None
) -> dict[str, State]:
    """The state of each step that applies, upstream first; by default, of its latest result."""
    results = latest_results(project, dataset) if results is None else results
    states: dict[str, State] = {}
    for step in project.steps_of(dataset):
        result = results.get(step.name)
        behind = [
            up.name
            for up in step.upstream
            if up.name in states and not up.on_request and states[up.name].stale_reason
        ]
        reason: str | None
        if result is None:
            reason = MISSING
        elif not Store(project).is_intact(result):
            reason = DAMAGED
        elif behind:
            reason = f"{behind[0]} is stale"
        else:
            try:
                wanted = recipe_of(project, step, dataset, upstream_results(step, states))
                reason = _change(result.record.recipe, wanted)
            except (InputError, OSError) as error:
                reason = str(error)
        states[step.name] = State(step, result, reason)
    return states


def stale_reasons(
    project: Project, name: str, results: Mapping[str, Result]
) -> dict[str, str | None]:
    """Why each of a dataset's results needs a run, or None where it does not."""
    reasons = _reasons(project, name, results, results)
    is_intact = Store(project).is_intact
    return {asset: why if is_intact(results[asset]) else DAMAGED for asset, why in reasons.items()}


def latest_reasons(
    project: Project, name: str, steps: Iterable[Step[Any]]
) -> dict[str, str | None]:
    """The same for the steps' latest results, published or not."""
    return _reasons(project, name, [step.name for step in steps], None)


def _reasons(
    project: Project, name: str, assets: Iterable[str], results: Mapping[str, Result] | None
) -> dict[str, str | None]:
    try:
        states = assess(project, load_dataset(project, name), results)
    except InputError as error:
        return dict.fromkeys(assets, str(error))
    return {a: states[a].stale_reason if a in states else "it does not apply" for a in assets}


def _change(stored: Recipe, wanted: Recipe) -> str | None:
    if changed := _differing(stored.input_digests, wanted.input_digests):
        return f"input changed: {changed}"
    if changed := _differing(stored.parameters, wanted.parameters):
        return f"setting changed: {changed}"
    return software_change(stored, wanted)


def software_change(stored: Recipe, wanted: Recipe) -> str | None:
    # A new version number by itself changes no result.
    if stored.code_version.partition("+")[2] != wanted.code_version.partition("+")[2]:
        return "its code in mb-assets changed"
    changed = _differing(stored.libraries, wanted.libraries)
    return f"library changed: {changed}" if changed else None


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    keys = [key for key in {**old, **new} if old.get(key) != new.get(key)]
    return ", ".join(keys[:5]) + (f" and {len(keys) - 5} more" if keys[5:] else "")
