"""Every rival, on the folds on which SCiFI was scored."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from pkgutil import resolve_name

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


def compare(
    estimator: BaseSCiFI,
    samples: Samples,
    folds: np.ndarray,
    scifi_labels: np.ndarray,
    scifi_scales: Sequence[str],
    *,
    totals: np.ndarray,
    phyla: np.ndarray | None,
    executor: Executor | None = None,
) -> Iterator[tuple[str, RivalResult]]:
    """The key and result of each rival that applies. None learns from the fold that is scored.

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
    executor
        Shares the rivals out. The result is the same without it.
    """
    sides = _sides(estimator, samples, folds, scifi_labels)
    contest = Contest(estimator, samples, folds, sides, scifi_labels, scifi_scales, totals, phyla)
    # The slowest are listed last, and a worker that ended with those would keep the others waiting.
    entered = {rival.key: rival.function for rival in RIVALS[::-1] if rival.applies(contest)}
    # Imported before any job starts, so that the limit on threads reaches their libraries.
    functions = [resolve_name(function) for function in entered.values()]
    return zip(entered, spread(partial(_enter, contest), functions, executor), strict=True)


def _enter(contest: Contest, function: Callable[[Contest], RivalResult]) -> RivalResult:
    return function(contest)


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
            int(labels.max() + 1 or _USUAL_GROUPS) if asked == "auto" else int(asked),
        )
        for fold, labels in enumerate(scifi_labels)
    ]
