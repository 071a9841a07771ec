"""The `rival_scores` asset."""

import numpy as np
import polars as pl

from mb_assets.engine.step import Context, Output
from mb_assets.errors import InputError
from mb_assets.function.dataset import FunctionDataset
from mb_assets.function.evidence import tables
from mb_assets.function.evidence.samples import samples_of
from mb_assets.function.frames import cell_rows
from mb_assets.function.groups import tables as group_tables
from mb_assets.function.groups.ensemble import (
    build_estimator,
    fold_score_rows,
    member_rows,
    pooled_score_rows,
)
from mb_assets.function.groups.folds import stored_fold_labels, stored_fold_scales, stored_folds
from mb_assets.function.inputs import tables as input_tables
from mb_assets.function.inputs.encoding import output_names
from mb_assets.function.inputs.feature_table import FeatureTable
from mb_assets.function.inputs.features import stored_feature_table
from mb_assets.function.summary import best_rival
from mb_assets.scifi.evaluation import score_like
from mb_assets.scifi.rivals.comparison import compare
from mb_assets.scifi.rivals.contest import RivalResult
from mb_assets.tables.ranks import sum_to_rank
from mb_assets.tables.table import Table

_MOST_FEATURES = 30


def compute(context: Context[FunctionDataset]) -> Output:
    data = stored_feature_table(context)
    estimator, samples = build_estimator(context.dataset, data.encoding, "cpu"), samples_of(data)
    folds = stored_folds(context)
    rivals = compare(
        estimator,
        samples,
        folds,
        stored_fold_labels(context),
        stored_fold_scales(context),
        totals=context.read(input_tables.SAMPLES)["depth"].to_numpy(),
        phyla=_phylum_sums(data.table),
        progress=context.progress,
        executor=context.executor,
    )

    scores = fold_score_rows([(key, 0, rival.held_out) for key, rival in rivals.items()])
    n_groups = np.concatenate([rival.n_groups for rival in rivals.values()])
    without_groups = context.read(group_tables.SCIFI_PREDICTIONS)["baseline"].to_numpy()
    baseline = score_like(estimator, samples, without_groups, folds)
    pooled = pooled_score_rows({key: rival.held_out for key, rival in rivals.items()}, baseline)
    groupings = [
        member_rows(data.table.features, labels, split=fold).with_columns(method=pl.lit(key))
        for key, rival in rivals.items()
        for fold, labels in enumerate(rival.fold_labels)
    ]
    own = context.read(group_tables.POOLED_SCORES).filter(method="scifi").row(0, named=True)
    has_several_targets = context.read(group_tables.TARGET_SCORES).height > 1
    return Output(
        tables={
            group_tables.SCIFI_SCORES: scores.with_columns(n_groups=n_groups),
            group_tables.POOLED_SCORES: pooled,
            tables.RIVAL_PREDICTIONS: _prediction_rows(data, rivals),
            tables.RIVAL_GROUPINGS: pl.concat(groupings or [tables.RIVAL_GROUPINGS.frame([])]),
            tables.RIVAL_FEATURES: tables.RIVAL_FEATURES.frame(
                [
                    row
                    for key, rival in rivals.items()
                    for row in _feature_rows(key, rival, data.table.features)
                ]
            ),
        },
        summary={"finding": best_rival(pooled, own if has_several_targets else None)},
        seed=context.dataset.scifi.seed,
    )


def _prediction_rows(data: FeatureTable, rivals: dict[str, RivalResult]) -> pl.DataFrame:
    """Only the scores of single cohorts need them."""
    if data.cohorts is None:
        return tables.RIVAL_PREDICTIONS.frame([])
    targets = output_names(data.encoding.targets)
    return pl.concat(
        cell_rows(
            data.table.samples, "target", targets, predicted=rival.held_out.predictions
        ).with_columns(method=pl.lit(key))
        for key, rival in rivals.items()
    )


def _feature_rows(key: str, rival: RivalResult, features: list[str]) -> list[dict[str, object]]:
    if not len(rival.fold_weights):
        return []
    weights = np.mean([each / (each.sum() or 1) for each in rival.fold_weights], axis=0)
    leading = np.lexsort((features, -weights))[:_MOST_FEATURES]
    return [
        {"method": key, "feature": features[at], "weight": weights[at]}
        for at in leading[weights[leading] > 0]
    ]


def _phylum_sums(table: Table) -> np.ndarray | None:
    try:
        return sum_to_rank(table, "phylum").counts.toarray()
    except InputError:  # No feature has a phylum.
        return None
