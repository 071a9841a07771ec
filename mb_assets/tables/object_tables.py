"""The table in an R or AnnData file, with its lineages and its sample data."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from mb_assets.errors import InputError, listing, suggestion
from mb_assets.tables import header_names
from mb_assets.tables.experiments import Assay, Experiment, Margin
from mb_assets.tables.files import File
from mb_assets.tables.formats.catalogue import read_document
from mb_assets.tables.formats.declaration import PLAIN_TABLE
from mb_assets.tables.frames import with_ids
from mb_assets.tables.grid import frame_grid
from mb_assets.tables.majority import most, spread
from mb_assets.tables.matrix import Axis, Matrix
from mb_assets.tables.orientation import FEATURE_ID, Hints, find_samples
from mb_assets.tables.reading import Document, Reading
from mb_assets.tables.sheet import frame_sheet
from mb_assets.tables.stored_objects import (
    SAMPLE_DATA,
    TAXONOMY,
    Objects,
    abundances_among,
    companions,
    frame_name,
    open_objects,
)
from mb_assets.tables.table import Table
from mb_assets.tables.taxonomy_file import lineages_in
from mb_assets.tables.values import check_table, gaps_are_zeros

_COUNTS = re.compile("(raw|read)?counts?")
_TRANSFORMED = re.compile(
    r"pa|z|r?rank|.*(log|[aci]lr|scale|standard|hellinger|sqrt|binary|presen).*"
)


def read_object(file: File, hints: Hints) -> tuple[Reading, str]:
    """As `read_document`, for the object and the assay that are named, or else are evident."""
    with open_objects(file) as objects:
        key, data = abundances_among(objects, hints.object_name, file.name)
        if isinstance(data, Experiment):
            named = replace(data, kind=f"{key!r}, {data.kind}") if key else data
            reading, kind = Reading(table_of(named, hints, file.name)), PLAIN_TABLE
    if isinstance(data, pl.DataFrame):
        reading, kind = read_document(Document(frame_grid(data, file.name, frame_name(key)), hints))
    return replace(reading, table=_with_companions(reading.table, objects, file.name)), kind


def table_of(experiment: Experiment, hints: Hints, name: str) -> Table:
    """The assay that is named or evident, with samples in rows."""
    chosen, counts = _abundances(experiment, hints.assay, name)
    samples = experiment.samples
    features = experiment.assays[chosen].features or experiment.features
    if counts.shape != (len(samples.ids), len(features.ids)):
        if samples.ids and features.ids:
            raise ValueError("its matrix and its ids differ in number")
        raise InputError(
            f"{name} has no names for its {'features' if samples.ids else 'samples'}. In R, set "
            "the object's rownames() and colnames(), and save it again."
        )
    is_turned, reason = _is_turned(experiment, counts, hints, name)
    if is_turned:
        samples, features, counts = features, samples, counts.T.tocsr()
    notes = [f"Read as {experiment.kind}{reason}."]
    if others := [assay for assay in experiment.assays if assay != chosen]:
        notes.append(
            f"Took the assay {chosen!r}, and not {listing(others)}. --assay names another."
        )
    lineages = _lineages(features.data, name)
    if lineages is None and not is_turned and features is not experiment.features:
        lineages = _lineages_by_id(features.ids, experiment.features, name)
    sample_ids, feature_ids = (
        list(map(header_names.cell_text, m.ids)) for m in (samples, features)
    )
    if "" in sample_ids + feature_ids:
        raise InputError(f"{name} has a sample or a feature without a name. Name it, or remove it.")
    table = Table(
        sample_ids,
        feature_ids,
        counts,
        lineages,
        _descriptions(features.data),
        tuple(notes),
        with_ids(samples.data, sample_ids, "sample") if samples.data.width else None,
    )
    table = _without_gaps(_without_totals(table))
    check_table(table, name)
    return table


def _abundances(experiment: Experiment, named: str | None, name: str) -> tuple[str, csr_matrix]:
    """Counts if there are any, else proportions, else the first assay that is never negative."""
    assays = experiment.assays
    if not assays:
        raise InputError(
            f"{name} holds no matrix of abundances. If its assay is a DelayedArray or lies in "
            "another file, turn it into a matrix and save it again."
        )
    if named is not None and "" not in assays:
        if named not in assays:
            raise InputError(f"{name} has no assay {named!r}. {suggestion(named, assays)}")
        return named, _canonical(assays[named])
    best = None
    for assay in sorted(assays, key=lambda assay: not header_names.is_word(_COUNTS, assay)):
        counts = _canonical(assays[assay])
        merit = _merit(assay, counts)
        if best is None or merit > best[0]:
            best = merit, assay, counts
        if all(merit[:3]):
            break
    assert best is not None
    return best[1:]


def _canonical(assay: Assay) -> csr_matrix:
    counts = assay.read().astype(np.float64, copy=False)
    # R's NA is a signalling NaN, which would warn in any arithmetic.
    counts.data[np.isnan(counts.data)] = np.nan
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return counts


def _merit(assay: str, counts: csr_matrix) -> tuple[bool, bool, bool, bool]:
    values = counts.data[np.isfinite(counts.data)]
    totals = np.asarray(counts.sum(axis=1)).ravel()
    totals = totals[np.isfinite(totals) & (totals > 0)]
    are_counts = not (values % 1).any() and values.max(initial=0) > 1
    return (
        values.min(initial=0) >= 0,
        not header_names.is_word(_TRANSFORMED, assay),
        are_counts or header_names.is_word(_COUNTS, assay),
        np.allclose(totals, totals[:1], rtol=0.01),
    )


def _is_turned(
    experiment: Experiment, counts: csr_matrix, hints: Hints, name: str
) -> tuple[bool, str]:
    """Whether what the experiment calls its features are the samples, and a phrase for the note."""
    samples, features = experiment.samples, experiment.features
    if experiment.orientation == "unknown":
        rows, columns = (Axis(m.ids, np.arange(len(m.ids))) for m in (samples, features))
        direction, reason = find_samples(Matrix(counts, rows, columns, ""), hints, name)
        return direction == "columns", f" with samples in {direction} ({reason})"
    if experiment.orientation == "declared":
        return False, ""
    if hints.samples_in:
        is_turned = hints.samples_in != experiment.orientation
        return is_turned, f" with samples in {hints.samples_in} (as asked)"

    def like_features(margin: Margin) -> bool:
        is_known = most(n in hints.feature_ids and not n.isdigit() for n in spread(margin.ids))
        has_taxa = any(map(_names_taxa, margin.data.columns))
        return is_known or (has_taxa and most(map(FEATURE_ID.match, spread(margin.ids))))

    def like_samples(margin: Margin) -> bool:
        return most(n in hints.sample_ids and not n.isdigit() for n in spread(margin.ids))

    if (like_features(samples) or like_samples(features)) and not (
        like_features(features) or like_samples(samples)
    ):
        return True, ", turned round since its ids show that samples and features are swapped"
    return False, ""


def _names_taxa(column: str) -> bool:
    """Words such as "class" and "family" also describe genes and samples."""
    key = header_names.key(column)
    return key in ("phylum", "genus", "species") or bool(header_names.LINEAGE.fullmatch(key))


def _lineages(data: pl.DataFrame, name: str) -> list[str] | None:
    ranks = [column for column in data.columns if header_names.is_word(header_names.RANK, column)]
    if ranks and not any(map(_names_taxa, data.columns)) and len(ranks) < 3:
        data = data.drop(ranks)
    if not data.height:
        return None
    sheet = frame_sheet(with_ids(data, list(map(str, range(data.height))), "id"), name, TAXONOMY)
    with suppress(InputError):
        return lineages_in(sheet)
    return None


def _lineages_by_id(ids: list[str], other: Margin, name: str) -> list[str] | None:
    lineage_of = dict(zip(other.ids, _lineages(other.data, name) or (), strict=False))
    return [lineage_of.get(feature, "") for feature in ids] if lineage_of else None


def _descriptions(data: pl.DataFrame) -> list[str] | None:
    for column in data:
        if header_names.is_word(header_names.DESCRIPTION, column.name):
            return column.cast(pl.String).fill_null("").to_list()
    return None


def _without_totals(table: Table) -> Table:
    """As `addmargins` leaves them."""
    rows, columns = (
        np.array([not header_names.TOTAL.fullmatch(name) for name in ids], dtype=bool)
        for ids in (table.samples, table.features)
    )
    return _without(table, rows, columns, "a total of the others")


def _without_gaps(table: Table) -> Table:
    """By the rules for text: zeros after an outer join, or samples and features with no values."""
    gaps = table.counts.copy() if np.isnan(table.counts.data).any() else None
    if gaps is None:
        return table
    gaps.data = np.isnan(gaps.data)
    (n_samples, n_features), n_gaps = gaps.shape, int(gaps.data.sum())
    if gaps_are_zeros(n_gaps, gaps.nnz, n_samples * n_features):
        table.counts.data[gaps.data] = 0
        table.counts.eliminate_zeros()
        note = f"Read {n_gaps} NA cells as 0, since the table holds no zeros."
        return replace(table, notes=(*table.notes, note))
    by_sample, by_feature = (np.asarray(gaps.sum(axis=axis)).ravel() for axis in (1, 0))
    return _without(table, by_sample < n_features, by_feature < n_samples, "no values")


def _without(table: Table, samples: np.ndarray, features: np.ndarray, reason: str) -> Table:
    """Only the samples and features in these masks, unless none would be left."""
    if (samples.all() and features.all()) or not (samples.any() and features.any()):
        return table

    def chosen(names: list[str], mask: np.ndarray) -> list[str]:
        return [names[at] for at in np.flatnonzero(mask)]

    gone = chosen(table.samples, ~samples) + chosen(table.features, ~features)
    return replace(
        table,
        samples=chosen(table.samples, samples),
        features=chosen(table.features, features),
        counts=table.counts[samples][:, features],
        lineages=table.lineages and chosen(table.lineages, features),
        descriptions=table.descriptions and chosen(table.descriptions, features),
        notes=(*table.notes, f"Left out {listing(gone)}: {reason}."),
    )


def _with_companions(table: Table, objects: Objects, name: str) -> Table:
    """What the table lacks comes from the one frame beside it that has its ids."""
    taxonomies = companions(objects, TAXONOMY, table.features)
    if table.lineages is None and len(taxonomies) == 1:
        ((key, frame),) = taxonomies.items()
        ids = frame.to_series().cast(pl.String).to_list()
        lineages = _lineages_by_id(table.features, Margin(ids, frame[:, 1:]), name)
        note = f"Took lineages from {key!r}."
        table = replace(table, lineages=lineages, notes=(*table.notes, note))
    sheets = companions(objects, SAMPLE_DATA, table.samples)
    if table.sample_data is None and len(sheets) == 1:
        ((key, frame),) = sheets.items()
        ids = frame.to_series().cast(pl.String).to_list()
        data = frame if frame.columns[0] else with_ids(frame[:, 1:], ids, "sample")
        note = f"Took the sample data from {key!r}."
        table = replace(table, sample_data=data, notes=(*table.notes, note))
    return table
