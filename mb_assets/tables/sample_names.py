"""Sample ids from file names, and ids that a tool has altered."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from mb_assets.tables.table import Table

_EXTENSIONS = re.compile(
    r"([._-](gz|bz2|xz|zip|txt|tsv|csv|tab|xlsx|parquet|out|k?report2?|kraken2?|k2report|bracken"
    r"|species|profiled?|metaphlan\d?|bugs_list|mseq|fast[aq]|[sl]su|silva|otu|interpro|summary"
    r"|ip[rs]))+$",
    re.IGNORECASE,
)


def sample_of_file(name: str) -> str:
    """A file's name without the endings that formats and profilers add."""
    return _EXTENSIONS.sub("", Path(name).name) or Path(name).name


def restore_names(table: Table, known: frozenset[str]) -> Table:
    """Undo a change that a tool made to every id, if more samples then match the `known` ones.

    Profilers add an ending such as ``_Abundance-RPKs``. R puts an X before a digit and turns
    punctuation into dots.
    """
    samples = table.samples
    if not known or known.issuperset(samples):
        return table
    r_names = Counter(map(_as_r_names_it, known))
    original = {r: name for name in known if r_names[r := _as_r_names_it(name)] == 1}
    candidates = [
        samples,
        [name if name in known else original.get(name, name) for name in samples],
    ]
    # An ending holds a word. A bare "_2" may be all that tells a replicate from another sample.
    for start in re.finditer(r"[._-](?=.*[A-Za-z]{3})", samples[0]):
        ending = samples[0][start.start() :]
        if all(name.endswith(ending) for name in samples):
            candidates.append([name.removesuffix(ending) for name in samples])
    best = max(candidates, key=lambda names: len(known.intersection(names)))
    if best == samples or len(set(best)) < len(best):
        return table
    old, new = next(pair for pair in zip(samples, best, strict=True) if pair[0] != pair[1])
    note = f"Matched sample ids to the metadata by reading {old!r} as {new!r}, and others alike."
    return replace(table, samples=best, notes=(*table.notes, note))


def _as_r_names_it(name: str) -> str:
    return re.sub(r"[^\w.]", ".", name if name[:1].isalpha() else f"X{name}")
