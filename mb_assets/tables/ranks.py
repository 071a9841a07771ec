"""Sums of features at a taxonomic rank."""

from dataclasses import replace

from mb_assets.errors import InputError
from mb_assets.lineages import RANKS, format_lineage, parse_lineage, rank_named, truncate
from mb_assets.tables.features import merge_features
from mb_assets.tables.table import Table


def sum_to_rank(table: Table, rank: str) -> Table:
    """Add up the features that belong to one taxon at `rank`.

    Features of the result are named by canonical lineage. What has no name at that rank is kept
    under its deepest named parent, or as ``Unassigned``, so each sample keeps its total.

    Raises
    ------
    InputError
        If `rank` is not a rank, or no feature has a name at it.
    """
    rank = rank_named(rank)
    if not table.lineages:
        raise InputError(
            f"The table has no lineages to sum by {rank}. Name a taxonomy file with --taxonomy "
            "(taxonomy= in Python)."
        )
    lineage_of = {text: truncate(parse_lineage(text), rank) for text in set(table.lineages)}
    n_unnamed = sum(not lineage_of[text][RANKS.index(rank)] for text in table.lineages)
    if n_unnamed == len(table.features):
        raise InputError(
            f"No feature of the table has a {rank}; the longest lineage is "
            f"{max(lineage_of, key=len)!r}. Choose another rank."
        )
    name_of = {text: format_lineage(lineage) for text, lineage in lineage_of.items()}
    note = f"Summed {len(table.features)} features by {rank}"
    note += f"; {n_unnamed} have none and stay under a higher taxon." if n_unnamed else "."
    summed = merge_features(table, [name_of[text] for text in table.lineages], note)
    return replace(summed, lineages=list(summed.features), descriptions=None)
