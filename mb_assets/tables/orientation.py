"""Whether a table's samples are its rows or its columns."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mb_assets.errors import InputError, listing
from mb_assets.lineages import looks_like_lineage
from mb_assets.tables import header_names
from mb_assets.tables.majority import most, spread
from mb_assets.tables.matrix import Axis, Matrix
from mb_assets.tables.sample_names import as_known
from mb_assets.tables.strangers import UNASSIGNED

Direction = Literal["rows", "columns"]

SEQUENCE = re.compile("[ACGTN]{30,}", re.IGNORECASE)
FEATURE_ID = re.compile(
    rf"{SEQUENCE.pattern}$|(z?otu|asv|esv|sv|denovo|feature|tax(on|a)|gene|species)[ _.-]?\d"
    r"|IPR\d{6}|[KM]\d{5}\b|ko\d{5}|GO:\d{7}|PF\d{5}|COG\d{4}|UniRef\d|\S*PWY\b",
    re.IGNORECASE,
)
_SAMPLE_ID = re.compile(r"[SED]R[RSXZ]\d{5}|SAM[NED]|MGYA\d|.*(sample|specimen)", re.IGNORECASE)
_LIKELY_FEATURE_ID = re.compile(
    r"[0-9a-f]{32}$|(sp|seq|otu|asv|tax|taxon|feat|strain|bin|mag)[ _.-]?(\d|[a-z]$)|[a-z]__"
    r"|un(classified|assigned)"
    r"|.*(aceae|ales|bacter|coccus|monas|bacillus|oides|ella|myc[eo]|vibrio|spir[ai]|idium"
    r"|ichia|cutes|archae)",
    re.IGNORECASE,
)
_LIKELY_SAMPLE_ID = re.compile(
    r"s[_.-]?\d"
    r"|(.*[_. -])?(site|soil|plot|well|station|subject|patient|mouse|control|ctrl|day|rep)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Hints:
    """What the caller knows: the orientation, ids of samples and features, and the part to read."""

    samples_in: Direction | None
    sample_ids: frozenset[str]
    feature_ids: frozenset[str]
    measure: str | None = None
    object_name: str | None = None
    assay: str | None = None


def find_samples(matrix: Matrix, hints: Hints, name: str) -> tuple[Direction, str]:
    """Where the samples are, and the reason, from the strongest evidence that tells.

    The longer side is no evidence: studies come with more samples than features, and with fewer.
    """
    if hints.samples_in:
        return hints.samples_in, "as asked"
    for rows_are_samples, columns_are_samples, reason in _evidence(matrix, hints):
        if rows_are_samples != columns_are_samples:
            return ("rows" if rows_are_samples > columns_are_samples else "columns"), reason
    rows, columns, known = matrix.rows.ids, matrix.columns.ids, sorted(hints.sample_ids)
    unmatched = ""
    if known and hints.sample_ids.isdisjoint(rows + columns):
        unmatched = f" Neither shares an id with the metadata ({listing(known, most=3)})."
    raise InputError(
        f"{name}: cannot tell whether the samples are the rows ({listing(rows, most=3)}) "
        f"or the columns ({listing(columns, most=3)}).{unmatched} Say which with "
        '--samples-in rows or columns (samples_in="rows" in Python), or write "sample" or '
        '"feature" above the first column.'
    )


def _evidence(matrix: Matrix, hints: Hints) -> Iterator[tuple[float, float, str]]:
    """Support for samples in rows and for samples in columns, strongest evidence first."""
    rows, columns = matrix.rows, matrix.columns

    def features_if(test: Callable[[str], object], reason: str) -> tuple[bool, bool, str]:
        return most(map(test, spread(columns.ids))), most(map(test, spread(rows.ids))), reason

    def samples_if(test: Callable[[str], object], reason: str) -> tuple[bool, bool, str]:
        return most(map(test, spread(rows.ids))), most(map(test, spread(columns.ids))), reason

    def known(samples: Axis, features: Axis, *, numbers: bool) -> float:
        """The share of ids that are where the caller's ids would put them."""
        return sum(
            sum(numbers or not name.isdigit() for name in ids.intersection(axis.ids))
            / len(axis.ids)
            for ids, axis in ((hints.sample_ids, samples), (hints.feature_ids, features))
            if ids
        )

    matching = "since the ids match that way"
    yield known(rows, columns, numbers=False), known(columns, rows, numbers=False), matching
    yield bool(columns.lineages), bool(rows.lineages), "since the features have lineages"
    yield features_if(
        lambda name: name.startswith(UNASSIGNED) or looks_like_lineage(name),
        "since the features are lineages",
    )
    yield features_if(FEATURE_ID.match, "by the form of the feature ids")
    yield samples_if(_SAMPLE_ID.match, "by the form of the sample ids")
    corner = header_names.key(matrix.corner)
    of_features = header_names.FEATURE.fullmatch(corner) or header_names.ANNOTATION.fullmatch(
        corner
    )
    yield (
        bool(header_names.SAMPLE.fullmatch(corner)),
        bool(of_features),
        f"by the header {matrix.corner!r}",
    )
    # Numbered samples match numbered features by chance, so numbers count for less.
    yield known(rows, columns, numbers=True), known(columns, rows, numbers=True), matching
    in_rows, in_columns = (
        len(hints.sample_ids.intersection(as_known(axis.ids, hints.sample_ids))) / len(axis.ids)
        for axis in (rows, columns)
    )
    yield in_rows, in_columns, matching
    yield False, bool(rows.descriptions), "since the features have descriptions"
    by_row, by_column = (np.asarray(matrix.values.sum(axis=axis)).ravel() for axis in (1, 0))
    yield _are_equal(by_row), _are_equal(by_column), "since each adds up to the same total"
    yield features_if(_LIKELY_FEATURE_ID.match, "by the look of the feature ids")
    yield samples_if(_LIKELY_SAMPLE_ID.match, "by the look of the sample ids")
    yield len(rows.ids) == 1, len(columns.ids) == 1, "since a lone profile is one sample"


def _are_equal(totals: NDArray[np.float64]) -> bool:
    """Whether these are the totals of proportions, percentages or rarefied counts."""
    totals = totals[totals > 0]
    if len(totals) > 2 and np.ptp(totals) == 0:
        return True
    return len(totals) > 0 and any(np.allclose(totals, whole, rtol=0.01) for whole in (1, 100))
