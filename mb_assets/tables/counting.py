"""From the rows that a file lists to its features, with each read counted once."""

import re
from collections.abc import Collection
from dataclasses import replace

from mb_assets.errors import InputError, listing
from mb_assets.lineages import looks_like_lineage
from mb_assets.tables.ids import any_holds
from mb_assets.tables.ledger import Ledger, totals
from mb_assets.tables.majority import most, spread
from mb_assets.tables.nesting import has_nested_rows, subtract_nested
from mb_assets.tables.reading import Reading
from mb_assets.tables.stacked_ranks import keep_one_rank
from mb_assets.tables.strangers import UNMAPPED, is_path
from mb_assets.tables.table import Table

_STRATUM = re.compile(r"(.+?)\|(?:g__[^|]*|s__[^|]*|unclassified)")
_NOT_A_FUNCTION = re.compile(r"(UNMAPPED|UNINTEGRATED|UNGROUPED|READS_UNMAPPED)(\|.*)?")
_METAPHLAN_UNCLASSIFIED = frozenset({"UNCLASSIFIED", "UNKNOWN"})
_UNCLASSIFIED = _METAPHLAN_UNCLASSIFIED | {"unclassified", "unknown", "Unclassified", "Unknown"}


def count_once(name: str, reading: Reading, known: Collection[str]) -> Table:
    """The table without what it lists twice, and without the reads that match nothing.

    A row of such reads stays if it is among the `known` features, those of a trained model.
    """
    table = reading.table
    sample = spread(table.features)
    of_lineages = most(looks_like_lineage(feature) or is_path(feature) for feature in sample)
    if of_lineages and not table.lineages:
        reading = replace(reading, table=replace(table, lineages=list(table.features)))
    ledger = Ledger(name, reading)
    if not of_lineages:
        _leave_out_strata(ledger)
    is_profile = reading.cumulative is not False and (
        subtract_nested(ledger, _paths(ledger.table, reading), expected=bool(reading.cumulative))
        or keep_one_rank(ledger, reading.ranks)
    )

    if reading.cumulative and not is_profile:
        _refuse_if_over_the_whole(name, ledger.table, reading)

    # Profilers list these reads only if asked, so only their clades are comparable. In a table of
    # amplicons, or one of MGnify's, "Unclassified" is a lineage like the others.
    unassigned = set(UNMAPPED)
    if is_profile or reading.cumulative:
        unassigned |= _UNCLASSIFIED
    elif len(sample) == 1 or not most(map(str.isupper, sample)):
        unassigned |= _METAPHLAN_UNCLASSIFIED
    unassigned = unassigned.difference(known).union(reading.unassigned)
    if of_lineages and any("|" in feature for feature in sample):
        unassigned |= _UNCLASSIFIED
    if not unassigned.isdisjoint(ledger.table.features):
        found = [feature for feature in ledger.table.features if feature in unassigned]
        ledger.leave_out(found, f"Left out the unclassified reads, {listing(found)}")
    return ledger.close()


def _refuse_if_over_the_whole(name: str, table: Table, reading: Reading) -> None:
    """A profile that its user has counted once already adds up to 100 at most."""
    if totals(table.counts).max() > 101 and has_nested_rows(_paths(table, reading)):
        raise InputError(
            f"{name} lists clades at several ranks, and they hold less than the rows below them. "
            "Name the file as the tool wrote it, or keep the rows of one rank."
        )


def _paths(table: Table, reading: Reading) -> list[str]:
    """Each feature's place in the tree. OTUs share lineages, and are never each other's parents."""
    if reading.paths is not None:
        return [reading.paths[feature] for feature in table.features]
    if not table.lineages or most(map(is_path, spread(table.features))):
        return table.features
    named = list(filter(None, table.lineages))
    return table.lineages if len(set(named)) == len(named) else []


def _leave_out_strata(ledger: Ledger) -> None:
    """Keep each function's community total, and not its share per species."""
    features = ledger.table.features
    if not any_holds(features, "|", "un"):
        return
    matches = list(filter(None, (_STRATUM.fullmatch(name) for name in features if "|" in name)))
    wholes = {match[1] for match in matches}.intersection(features) if matches else set()
    if strata := {match[0] for match in matches if match[1] in wholes}:
        note = f"Left out {len(strata)} stratified rows, which repeat the community totals"
        ledger.leave_out(strata, note)
    if unmapped := sorted(set(filter(_NOT_A_FUNCTION.fullmatch, features)) - strata):
        ledger.leave_out(unmapped, f"Left out {listing(unmapped)}: reads with no function")
