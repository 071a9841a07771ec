"""Per-sample reports that have no header: Kraken2's, and MGnify's per-analysis tables."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.sparse import csr_matrix

from mb_assets.errors import InputError
from mb_assets.lineages import RANKS, lineage_from_ranks
from mb_assets.tables.grid import Grid
from mb_assets.tables.sample_names import sample_of_file
from mb_assets.tables.table import Table

_COUNT = r"(?P<count>\d{1,18}(?:\.\d+)?(?:[eE]-\d+)?)"
_KRAKEN = re.compile(
    r" *[\d.,]+\t(?P<clade>\d{1,18})\t(?P<count>\d{1,18})\t(?:\d+\t\d+\t)?"
    r"(?P<rank>[URDKPCOFGS-]\d*)\t\d+\t(?P<indent> *)(?P<id>\S.*)"
)
_INTERPRO = r'"?(?P<id>IPR\d{6})"?[,;\t]"?(?P<description>(?=.*[A-Za-z]).*?)"?'
# Matched whole, because MGnify does not escape the quotes inside a description.
_LINES = {
    "an MGnify InterPro summary": re.compile(rf'{_INTERPRO}[,;\t]"?{_COUNT}"?'),
    "an MGnify 5.0 InterPro summary": re.compile(rf'"?{_COUNT}"?[,;\t]{_INTERPRO}'),
    "counts by lineage": re.compile(rf"{_COUNT}\t(?P<id>(?:(?:sk|[dk])__|[Uu]nclassified).*)"),
    "a profile in MetaPhlAn's style": re.compile(
        rf"(?P<id>(?:(?:sk|[dk])__|[Uu]nclassified|UNCLASSIFIED)[^\t]*)\t{_COUNT}"
    ),
}
_RANK_OF_CODE = {rank[0].upper(): rank for rank in RANKS}
_DOMAINS = {"Archaea", "Bacteria", "Eukaryota", "Viruses"}


def read_profile(grid: Grid) -> Table | None:
    """The one sample in a report without a header, or None if the file is not such a report."""
    preamble = [line for line in grid.head if line.startswith("#")]
    lines = [_trimmed(line) for line in filter(_is_data, grid.head)]
    first = next(iter(lines), "")
    if any(_match_kraken(grid, line) for line in lines[:5]):
        return _read_kraken(grid)
    if preamble and "\t" in preamble[-1] and not preamble[-1].lower().startswith("# count"):
        return None  # a header that only looks like a comment
    for layout, pattern in _LINES.items():
        if pattern.fullmatch(first):
            counts: dict[str, float] = defaultdict(float)
            descriptions = {}
            for match in _matches(grid, pattern.fullmatch, layout):
                feature = match["id"].replace("\t", ";")
                counts[feature] += float(match["count"])
                descriptions[feature] = match.groupdict().get("description", "").replace('""', '"')
            return _one_sample(grid, layout, counts, list(descriptions.values()))
    return None


def _is_data(line: str) -> bool:
    return re.search(r"\w", line) is not None and not line.startswith(("#", "sep="))


def _trimmed(line: str) -> str:
    return line.rstrip("\n\t ,;")


def _match_kraken(grid: Grid, line: str) -> re.Match[str] | None:
    """Also after a spreadsheet has saved the report with its own delimiter and quotes."""
    return _KRAKEN.fullmatch(line.replace('"', "").replace(grid.delimiter, "\t"))


def _matches(
    grid: Grid, match_line: Callable[[str], re.Match[str] | None], layout: str
) -> Iterator[re.Match[str]]:
    for number, line in enumerate(grid.lines(), 1):
        if not _is_data(line):
            continue
        if not (match := match_line(_trimmed(line))):
            raise InputError(
                f"{grid.place(number)}: {line.strip()[:60]!r} is not a line of {layout}. "
                "If the file is cut short or was edited, name it as the tool wrote it."
            )
        yield match


def _read_kraken(grid: Grid) -> Table:
    """Count each read once, at the deepest main rank of the taxon to which it was assigned."""
    layout = "a Kraken2 report"
    counts: dict[str, float] = defaultdict(float)
    ancestors: list[tuple[int, dict[str, str]]] = [(-1, {})]
    unclassified = classified = n_taxa = 0
    for match in _matches(grid, partial(_match_kraken, grid), layout):
        if match["rank"] == "U":
            unclassified += int(match["count"])
            continue
        n_taxa += 1
        indent, name = len(match["indent"]), match["id"]
        while ancestors[-1][0] >= indent:
            ancestors.pop()
        if len(ancestors) == 1:
            classified += int(match["clade"])
        names = ancestors[-1][1]
        # Since NCBI dropped superkingdoms, reports leave the domains unranked.
        if rank := "domain" if name in _DOMAINS and not names else _RANK_OF_CODE.get(match["rank"]):
            names = names | {rank: name}
        ancestors.append((indent, names))
        if reads := int(match["count"]):
            counts[lineage_from_ranks(names)] += reads
    # Bracken's reports, which have no unclassified reads, round the count of each taxon.
    if not math.isclose(sum(counts.values()), classified, abs_tol=0 if unclassified else n_taxa):
        raise InputError(
            f"{grid.name}: the taxa hold {sum(counts.values()):.0f} reads, but the root has "
            f"{classified}. The report is cut short or was edited; export it again."
        )
    notes = ["Counted each read once, at the taxon to which it was assigned."]
    if unclassified:
        notes.append("Left out the unclassified reads.")
    return _one_sample(grid, layout, counts, [], *notes)


def _one_sample(
    grid: Grid, layout: str, counts: dict[str, float], descriptions: list[str], *notes: str
) -> Table:
    return Table(
        [sample_of_file(grid.name)],
        list(counts),
        csr_matrix(np.array([list(counts.values())], dtype=np.float64)),
        descriptions=descriptions if any(descriptions) else None,
        notes=(f"Read as {layout}: one sample, named after the file.", *notes),
    )
