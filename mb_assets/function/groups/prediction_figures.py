"""How well the groups predict, and the map by which they do."""

import math
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from mb_assets.charts.chart import Chart
from mb_assets.charts.confusion import confusion_chart
from mb_assets.charts.page import PageTable, Section
from mb_assets.charts.plots import Plot, Surfaces
from mb_assets.charts.scales import PANEL, Axis
from mb_assets.errors import counted
from mb_assets.function.groups import tables
from mb_assets.function.groups.steps import SCIFI_ENSEMBLE
from mb_assets.function.method_names import MAPS
from mb_assets.function.results import GROUP_NAME, FunctionResults

_HELD_OUT = "Each sample was predicted by a model that was trained without it and its unit."
_WORST_ERROR = 2
_MOST_TARGETS, _MOST_MAPS = 6, 3
_MOST_POINTS, _MOST_ON_MAP = 5000, 400
_RANDOM_PLACE = pl.int_range(pl.len()).shuffle(seed=0)


def section(results: FunctionResults) -> Section:
    return Section(
        "Prediction",
        [
            error_by_groups(results),
            predicted_against_observed(results),
            _target_table(results),
            _lone_predictor_table(results),
            *_map_in_words(results),
            map_of_groups(results),
            map_of_pairs(results),
        ],
    )


def _target_table(results: FunctionResults) -> PageTable | None:
    rows = results.read(tables.TARGET_SCORES).select(
        pl.col("target").alias("Target"),
        pl.col("value").alias(f"Held-out {results.measure_name}"),
        pl.col("low").alias("95% interval from"),
        pl.col("high").alias("to"),
        pl.col("p_value").alias("Adjusted p"),
        Finding=pl.when("is_finding").then(pl.lit("yes")).otherwise(pl.lit("no")),
    )
    return PageTable("Each target", rows) if rows.height > 1 else None


def _lone_predictor_table(results: FunctionResults) -> PageTable:
    rows = results.read(tables.LONE_PREDICTORS).drop_nulls("score").sort("score", descending=True)
    shown = rows.select(
        pl.col("variable").alias("Column"),
        pl.col("target").alias("Target"),
        pl.col("score").alias(f"Its held-out {results.measure_name}"),
        pl.col("score_within").alias("The groups' score among samples alike in it"),
    )
    return PageTable("How well each column of the metadata predicts by itself", shown, folded=True)


def _map_in_words(results: FunctionResults) -> Iterator[str | PageTable]:
    if not results.n_groups:
        return
    yield (
        "The map is the function from the groups' values to the prediction. The simplest one that "
        f"cross-validation supports is {MAPS[results.verdict['map']]}."
    )
    if (equations := results.read(tables.MAP_EQUATIONS)).height:
        yield PageTable("The map as an equation", equations.select(Equation="equation"))
        yield (
            "An equation holds within the range of the training samples. Beyond it, the model "
            "does not extrapolate: it holds each input and the prediction at that range's edge."
        )


def target_scores(results: FunctionResults) -> pl.DataFrame:
    """`target`, `series`, `samples`, `variance` and `r2` of each numeric target."""
    rows = results.predictions.clear() if results.encoding.classes else results.predictions
    variance = pl.col("observed").var(ddof=0)
    error = (pl.col("observed") - pl.col("predicted")).pow(2).mean()
    return rows.group_by("target", "series", maintain_order=True).agg(
        samples=pl.len(),
        variance=variance,
        r2=pl.when(pl.n_unique("observed") > 1).then(1 - error / variance),
    )


def error_by_groups(results: FunctionResults) -> Chart:
    rows = (
        results.read(tables.SCIFI_SCORES)
        .filter(method="scifi")
        .select("n_groups", "split", error=1 - pl.col(results.measure))
        .with_columns(
            median_error=pl.median("error").over("n_groups"),
            lower_quartile=pl.quantile("error", 0.25, "linear").over("n_groups"),
            upper_quartile=pl.quantile("error", 0.75, "linear").over("n_groups"),
        )
    )
    rows = rows.with_columns(note=pl.lit(f"n = {counted(rows['split'].n_unique(), 'fold')}"))
    caption = (
        "Each point is one held-out fold. The line joins the medians, and the band holds the "
        "middle half of the folds."
    )
    if (rows["error"] > _WORST_ERROR).any():
        caption += f" Errors above {_WORST_ERROR} are drawn at {_WORST_ERROR}."
    if reported := int(results.summary(SCIFI_ENSEMBLE)["groups"]):
        is_chosen = results.settings(SCIFI_ENSEMBLE)["n_groups"] == "auto"
        origin = "was chosen on training data" if is_chosen else "is set in the dataset's file"
        caption += (
            f" The dotted line is the reported number, which {origin}. Picking the lowest point "
            "of this curve instead would flatter the score."
        )
    return Chart(
        stem="error_by_groups",
        title="Error against the number of groups",
        caption=caption,
        rows=rows,
        form=Plot(
            x="n_groups",
            points="error",
            line="median_error",
            band=("lower_quartile", "upper_quartile"),
            note="note",
            reference=reported or None,
            x_axis=Axis("Number of groups", "count"),
            y_axis=Axis(
                f"Held-out error (1 - {results.measure_name})",
                "from_zero",
                bounds=(0, _WORST_ERROR),
            ),
        ),
    )


def predicted_against_observed(results: FunctionResults) -> Chart:
    if classes := results.encoding.classes:
        names = dict(zip(results.encoding.targets[0].outputs, classes, strict=True))
        name = pl.col("target").replace(names)
        answers = results.predictions.group_by("sample").agg(
            label=name.get(pl.col("observed").arg_max()),
            best_label=name.get(pl.col("predicted").arg_max()),
        )
        return confusion_chart(
            answers.group_by("label", "best_label").agg(n_tested=pl.len()),
            stem="predicted_against_observed",
            title="Predicted against observed classes",
            caption=_HELD_OUT,
        )
    return _scatter(results, results.predictions)


def best_predicted(results: FunctionResults) -> Chart:
    """The scatter plot of the numeric target that has the highest score."""
    scores = _series_scores(results)
    best = max(scores, key=lambda name: -math.inf if scores[name] is None else scores[name] or 0)
    chart = _scatter(results, results.predictions.filter(series=best))
    which = f" Of {len(scores)} targets, this one is predicted best." * (len(scores) > 1)
    return replace(chart, caption=chart.caption + which)


def _series_scores(results: FunctionResults) -> dict[str, float | None]:
    """The reported score of each `series` of the predictions, or else its plain R²."""
    own = target_scores(results).group_by("series", maintain_order=True).agg(pl.mean("r2"))
    reported = results.read(tables.TARGET_SCORES).select(
        pl.coalesce("modelled_as", "target"), "value"
    )
    known = dict(reported.rows())
    return {name: known.get(name, r2) for name, r2 in own.rows()}


def _scatter(results: FunctionResults, rows: pl.DataFrame) -> Chart:
    scores, sizes = _series_scores(results), rows.group_by("series").agg(pl.n_unique("sample"))
    notes = {name: results.score_note(size, scores[name]) for name, size in sizes.rows()}
    labels = {name: results.with_unit(name) for name in rows["series"].unique(maintain_order=True)}
    caption = f"{_HELD_OUT} On the dotted line, prediction and observation are equal."
    if results.encoding.cohort:
        caption += (
            " The model knows neither the level nor the scale of a new cohort, so the score is "
            "the mean rank correlation within cohorts."
        )
    if len(labels) < rows["target"].n_unique():
        caption += " The time points of a series share a panel, and n counts samples."
    if len(labels) > _MOST_TARGETS:
        caption += f" The first {_MOST_TARGETS} of {len(labels)} targets are drawn."
        rows = rows.filter(pl.col("series").is_in(list(labels)[:_MOST_TARGETS]))
    if rows.select((pl.len().over("series") > _MOST_POINTS).any()).item():
        caption += f" A panel shows {_MOST_POINTS:,} random points."
        rows = rows.filter(_RANDOM_PLACE.over("series") < _MOST_POINTS)
    return Chart(
        stem="predicted_against_observed",
        title="Predicted against observed",
        caption=caption,
        rows=rows.with_columns(
            pl.col("series").replace(labels), note=pl.col("series").replace(notes)
        ),
        form=Plot(
            x="observed",
            points="predicted",
            panel="series",
            reference="diagonal",
            note="note",
            x_axis=Axis(f"Observed {PANEL}"),
            y_axis=Axis(f"Predicted {PANEL}"),
        ),
    )


def _mapped_targets(results: FunctionResults) -> dict[str, str]:
    """The label of each target whose map is drawn: of a time series, the point that varies most."""
    if classes := results.encoding.classes:
        outputs = zip(results.encoding.targets[0].outputs, classes, strict=True)
        named = [(output, f"Probability of {name}") for output, name in outputs]
        return dict(named[1:] if len(classes) == 2 else named[:_MOST_MAPS])
    most_varied = pl.col("target").get(pl.col("variance").arg_max())
    targets = target_scores(results).group_by("series", maintain_order=True).agg(most_varied)
    return {name: f"Predicted {results.with_unit(name)}" for name in targets["target"][:_MOST_MAPS]}


def _map_rows(results: FunctionResults) -> pl.DataFrame:
    labels = _mapped_targets(results)
    rows = results.read(tables.FUNCTION_MAP, pl.col("target").is_in(list(labels)))
    return rows.with_columns(label=pl.col("target").replace(labels))


def map_of_groups(results: FunctionResults) -> Chart | None:
    rows = _map_rows(results).filter(pl.col("other_group_id").is_null())
    if rows.is_empty():
        return None
    caption = (
        "Lines show the final model's mean prediction as one group's value is varied over its "
        "observed range, while samples keep their other inputs (partial dependence). Bands hold "
        "the middle half of those samples. Some of these communities never occur, so this shows "
        "what the model does, and not what adding the group would do."
    )
    if len(results.encoding.classes or ()) > _MOST_MAPS:
        caption += (
            f" The first {_MOST_MAPS} classes are drawn; the database's function_map has all."
        )
    elif rows["target"].n_unique() < target_scores(results).height:
        caption += (
            f" At most {_MOST_MAPS} targets are drawn, and of a time series the point that varies "
            "most. The database's function_map has them all."
        )
    return Chart(
        stem="map_of_groups",
        title="The learned map, one group at a time",
        caption=caption,
        rows=rows.select("abundance", "predicted", "low", "high", target="label", group=GROUP_NAME),
        form=Plot(
            x="abundance",
            line="predicted",
            band=("low", "high"),
            joins_points=True,
            panel="target",
            series="group",
            x_axis=Axis(f"Group value ({results.group_unit})", "auto"),
            y_axis=Axis(PANEL),
        ),
    )


def map_of_pairs(results: FunctionResults) -> Chart | None:
    grids = _map_rows(results).drop_nulls("other_group_id")
    panel = ["target", "label", "group_id", "other_group_id"]
    swing = pl.max("predicted") - pl.min("predicted")
    panels = (
        grids.group_by(panel, maintain_order=True)
        .agg(swing=swing, spans=pl.min_horizontal(pl.n_unique("abundance", "other_abundance")) > 1)
        .filter("spans")
        .sort(pl.col("swing").rank("ordinal", descending=True).over("target"), maintain_order=True)
        .head(_MOST_MAPS)
        .select(panel)
    )
    if panels.is_empty():
        return None
    sums = results.read(tables.GROUP_ABUNDANCES)
    others = sums.rename({"group_id": "other_group_id", "abundance": "other_abundance"})
    samples = (
        panels.join(sums, on="group_id", maintain_order="left_right")
        .join(others, on=["sample", "other_group_id"], maintain_order="left")
        .join(
            results.predictions["sample", "target", "observed"],
            on=["sample", "target"],
            maintain_order="left",
        )
    )
    nodes = panels.join(grids, on=panel, maintain_order="left_right")
    unit = pl.lit(results.group_unit)
    is_node = pl.col("sample").is_null()
    place = _RANDOM_PLACE.over("target", "x_group", "y_group", is_node)
    n_samples = sums["sample"].n_unique()
    which = f"the {n_samples:,} samples"
    if n_samples > _MOST_ON_MAP:
        which = f"{_MOST_ON_MAP} of {which}"
    return Chart(
        stem="map_of_pairs",
        title="The learned map, two groups at a time",
        caption="The background is the final model's prediction, averaged over any other inputs, "
        f"for the pairs that change it most. Points are {which}, with their observed values on "
        "the same colour scale. Away from the points, the map rests on no data.",
        rows=pl.concat([nodes, samples], how="diagonal").select(
            "predicted",
            "sample",
            "observed",
            target="label",
            x_group=pl.format("Group {} ({})", "group_id", unit),
            x="abundance",
            y_group=pl.format("Group {} ({})", "other_group_id", unit),
            y="other_abundance",
        ),
        shown=is_node | (place < _MOST_ON_MAP),
        form=Surfaces(
            x="x",
            y="y",
            height="predicted",
            measured="observed",
            x_label="x_group",
            y_label="y_group",
            colour_label="target",
        ),
    )
