"""Every rival, on the folds on which SCiFI was scored."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from itertools import product
from pkgutil import resolve_name
from typing import Any

import numpy as np

from mb_assets.folds import seen_without
from mb_assets.scifi.estimator import BaseSCiFI
from mb_assets.scifi.problem import prepare
from mb_assets.scifi.rivals.catalogue import RIVALS
from mb_assets.scifi.rivals.contest import Contest, RivalResult
from mb_assets.scifi.rivals.fold import INNER_SPLITS, Fold
from mb_assets.scifi.samples import Samples
from mb_assets.scifi.settings import FitSettings
from mb_assets.scifi.splits import draw_seed
from mb_assets.workers import spread

# For a fold in which SCiFI chose its own number of groups and found none.
_USUAL_GROUPS = 2
# Imported before any job starts, so that the limit on threads reaches their libraries.
_FUNCTIONS = {
    name: resolve_name(name) for rival in RIVALS for name in (rival.function, rival.in_fold) if name
}


def compare(
    estimator: BaseSCiFI,
    samples: Samples,
    folds: np.ndarray,
    scifi_labels: np.ndarray,
    scifi_scales: Sequence[str],
    *,
    totals: np.ndarray,
    phyla: np.ndarray | None,
    progress: Callable[[int, int], None] = lambda *_: None,
    executor: Executor | None = None,
) -> dict[str, RivalResult]:
    """The result of each rival that applies, by key. None learns from the fold that is scored.

    Parameters
    ----------
    estimator
        Its seed and its weighting of the targets serve the rivals too.
    folds : (samples,) array of fold numbers from 0
    scifi_labels : (folds, features) array
        SCiFI's groups in each fold. Where SCiFI chose their number, the rivals get the same.
    scifi_scales
        The scale of those groups in each fold.
    totals : (samples,) array
        Each sample's total abundance, before any division by it.
    phyla : (samples, phyla) array or None
        Sums by phylum, if there are lineages.
    progress
        Called with the numbers of jobs done and to do in all.
    executor
        Shares the jobs out. The result is the same without it.
    """
    sides = _sides(estimator, samples, folds, scifi_labels)
    contest = Contest(estimator, samples, folds, sides, scifi_labels, scifi_scales, totals, phyla)
    entered = [rival for rival in RIVALS if rival.applies(contest)]
    # The slowest are listed last, and a worker that ended with those would keep the others waiting.
    slow_parts = list(dict.fromkeys(each.in_fold for each in entered[::-1] if each.in_fold))
    jobs = list(product(slow_parts, range(len(sides))))
    learned = defaultdict(list)
    outcomes = spread(partial(_learn, sides), jobs, executor)
    for done, ((name, _), outcome) in enumerate(zip(jobs, outcomes, strict=True), start=1):
        learned[_FUNCTIONS[name]].append(outcome)
        progress(done, len(jobs))
    finish = partial(_finish, replace(contest, learned=dict(learned)))
    results = spread(finish, [rival.function for rival in entered], executor)
    return {rival.key: result for rival, result in zip(entered, results, strict=True)}


def _learn(sides: list[Fold], job: tuple[str, int]) -> Any:
    name, fold = job
    return _FUNCTIONS[name](sides[fold])


def _finish(contest: Contest, name: str) -> RivalResult:
    result: RivalResult = _FUNCTIONS[name](contest)
    return result


def _sides(
    estimator: BaseSCiFI, samples: Samples, folds: np.ndarray, scifi_labels: np.ndarray
) -> list[Fold]:
    settings = FitSettings(target_scaling=estimator.target_scaling, n_members=INNER_SPLITS)
    seed, asked = draw_seed(estimator.random_state), estimator.n_groups
    return [
        Fold(
            prepare(
                samples.take(np.flatnonzero(seen_without(fold, folds, samples.units))),
                settings,
                seed,
            ),
            samples,
            np.flatnonzero(folds == fold),
            int(labels.max() + 1 or _USUAL_GROUPS) if asked == "auto" else int(asked),
        )
        for fold, labels in enumerate(scifi_labels)
    ]
