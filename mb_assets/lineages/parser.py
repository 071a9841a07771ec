"""From text, or from names with their ranks, to the eight names of a lineage, and back."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from operator import add

from mb_assets import taxon_names
from mb_assets.lineages import landmarks
from mb_assets.lineages.forms import CLADE, form_of
from mb_assets.lineages.placement import Path, place, ranked
from mb_assets.lineages.plain import plain_path
from mb_assets.lineages.ranks import (
    DEPTH_OF_WORD,
    DIVISION,
    DOMAIN,
    EXTRA_RANKS,
    FAMILY,
    KINGDOM,
    PHYLUM,
    RANKS,
    Lineage,
    named_path,
)
from mb_assets.lineages.spelling import read_level, reconcile, split_levels

_DECLARING = {*DEPTH_OF_WORD, *DIVISION}
_USUAL_STARTS = ("d__", "k__", "sk__", "Root;k__")
# Such as OTU12 or soil_3, which are most of the ids that are looked at.
_NUMBERED_ID = re.compile(r"(?:[A-Za-z0-9]++[_-]?)++(?<=[0-9])")
_PREFIXES = tuple(f"{rank[0]}__" for rank in RANKS)
_BLANKS = ("",) * (len(RANKS) - PHYLUM)

_Extra = tuple[int, str, str]
"""The main rank above an extra level, the word for its own rank, and its name."""


@lru_cache(maxsize=1 << 18)
def parse_lineage(text: str) -> Lineage:
    """Read a lineage in any common spelling.

    Levels are separated by ``;``, ``|`` or ``:``. A prefix such as ``g__`` or ``g:`` gives a
    level's rank. Without prefixes, names are placed by what they are: known taxa, standard endings
    and binomials, and otherwise in order as domain, phylum, class, order, family, genus and
    species. Other ranks are passed over. Text that names no taxon gives eight blanks.

    Brackets, quotes, confidences and ``Candidatus`` are removed, spaces become underscores, and
    placeholders such as ``uncultured`` become blanks. A bare epithet gains its genus, and a renamed
    taxon takes its current name. A lineage typed in capitals gets the usual case. Bacteria and
    Archaea have no kingdom.

    Examples
    --------
    >>> parse_lineage("Root;k__Bacteria;p__Firmicutes;c__Bacilli;o__;f__;g__Bacillus;s__cereus")
    ('Bacteria', '', 'Bacillota', 'Bacilli', '', '', 'Bacillus', 'Bacillus_cereus')
    >>> parse_lineage("Cyanobacteria;Nostocales;Nostocaceae;Nostoc")
    ('Bacteria', '', 'Cyanobacteriota', '', 'Nostocales', 'Nostocaceae', 'Nostoc', '')
    """
    if not text.startswith(_USUAL_STARTS):
        if path := plain_path(text):
            domain, *below = path.names
            return reconcile([domain, "", *below, *_BLANKS[len(below) :]])
        if path := _placed(text):
            return _sorted_out(ranked(path.names, path.depths))[0]
    return _sorted_out(list(map(_prefix_and_name, split_levels(text))))[0]


def bare_path(text: str) -> Path | None:
    """The reading of a lineage that declares no ranks; None if it declares some."""
    if text.startswith(_USUAL_STARTS):
        return None
    return plain_path(text) or _placed(text)


@lru_cache(maxsize=1 << 18)
def format_lineage(lineage: Lineage) -> str:
    """The canonical text of a lineage, which `parse_lineage` reads back to the same names.

    Examples
    --------
    >>> format_lineage(parse_lineage("Bacteria(100);Firmicutes(99);"))
    'd__Bacteria;k__;p__Bacillota'
    """
    return ";".join(_prefixed(named_path(lineage))) or "Unassigned"


@lru_cache(maxsize=1 << 18)
def looks_like_lineage(text: str) -> bool:
    """Whether `text` starts with a rank prefix or a top taxon, or is a path of higher taxa."""
    if text.startswith((*_USUAL_STARTS, "Bacteria;")):
        return True
    if _NUMBERED_ID.fullmatch(text):
        return False
    first, *others = split_levels(text)
    prefix, name, _ = read_level(first)
    if prefix in DEPTH_OF_WORD or name.lower().removesuffix(":plas") in taxon_names.TOP_LEVELS:
        return True
    if prefix:
        return prefix in ("sgr", *DIVISION, *EXTRA_RANKS) or name.endswith("viria")
    if not others or not (";" in text or "|" in text):
        return False
    is_higher = [_is_higher_taxon(read_level(level).name) for level in (first, *others)]
    return is_higher[0] or sum(is_higher) > 1


def lineage_from_ranks(name_of_rank: Mapping[str, str | None]) -> str:
    """The text of a lineage given as one name per rank, as in a DADA2 taxonomy table.

    It is canonical, but for the ranks other than `RANKS`, which keep their words as prefixes. A
    division is the phylum if none is given.

    Examples
    --------
    >>> lineage_from_ranks({"Kingdom": "Bacteria", "Phylum": "Firmicutes", "Class": None})
    'd__Bacteria;k__;p__Bacillota'
    >>> lineage_from_ranks({"Domain": "Eukaryota", "Supergroup": "TSAR", "Division": "Rhizaria"})
    'd__Eukaryota;supergroup__TSAR;k__;p__Rhizaria'
    """
    return lineage_from_levels(name_of_rank.items())


def lineage_from_levels(levels: Iterable[tuple[str, str | None]]) -> str:
    """As `lineage_from_ranks`, from pairs of rank and name, in which a rank may come twice."""
    lineage, extras = _sorted_out([(_word(r), read_level(name or "").name) for r, name in levels])
    if not extras:
        return format_lineage(lineage)
    # A blank kingdom would part a clade from those that continue it.
    end = max(len(named_path(lineage)), 1)
    texts = list(enumerate(_prefixed(lineage[:end])))
    texts += [(above, f"{word}__{name}") for above, word, name in extras]
    return ";".join(text for _, text in sorted(texts, key=lambda level: level[0]))


def taxa_in(text: str) -> list[str]:
    """Every taxon that a lineage names or implies, at any rank, under its old and current names."""
    names = [read_level(level).spelt for level in split_levels(text)]
    lineage = parse_lineage(text)
    # PR2 joins two levels for SINTAX, as in Opisthokonta-Metazoa. SILVA leaves the kingdom out.
    kingdoms = [
        part for part in lineage[PHYLUM].split("-") if part.lower() in taxon_names.DOMAIN_OF_KINGDOM
    ]
    if lineage[PHYLUM].lower() in landmarks.ANIMALS:
        kingdoms.append("Metazoa")
    return list(dict.fromkeys(filter(None, [*names, *lineage, *kingdoms])))


@lru_cache(maxsize=1 << 16)
def _prefix_and_name(level: str) -> tuple[str, str]:
    return read_level(level)[:2]


@lru_cache(maxsize=1 << 14)
def _placed(text: str) -> Path | None:
    levels = list(map(read_level, split_levels(text)))
    if not _DECLARING.isdisjoint([level.prefix for level in levels]):
        return None
    return place([level for level in levels if not level.prefix or level.name.endswith("viria")])


def _is_higher_taxon(name: str) -> bool:
    form = form_of(name)
    return form is CLADE or (bool(form.ranks) and max(form.ranks) <= FAMILY)


def _prefixed(names: Sequence[str]) -> list[str]:
    return list(map(add, _PREFIXES, names))


@lru_cache(maxsize=1 << 10)
def _word(rank: str) -> str:
    return re.sub("[^a-z]", "", rank.lower()) or "clade"


def _sorted_out(levels: list[tuple[str, str]]) -> tuple[Lineage, list[_Extra]]:
    """The names at the main ranks, and the others. One without a rank follows the one above."""
    names = [""] * len(RANKS)
    extras = []
    depth = -1
    for word, name in levels:
        if word in DEPTH_OF_WORD:
            if word == "d" and depth == KINGDOM and names[KINGDOM].startswith("Eukaryota"):
                # PR2's files for SINTAX have the supergroup there.
                extras.append((DOMAIN, "supergroup", name))
                continue
            depth = DEPTH_OF_WORD[word]
        elif word in DIVISION and PHYLUM not in (DEPTH_OF_WORD.get(each) for each, _ in levels):
            depth = PHYLUM
        elif word or (form_of(name) is CLADE and depth < PHYLUM):
            if name and name.lower() not in landmarks.ROOTS:
                extras.append((EXTRA_RANKS.get(word, max(depth, DOMAIN)), word, name))
            continue
        else:
            depth += 1
            depth += depth == KINGDOM and name.lower() not in taxon_names.DOMAIN_OF_KINGDOM
        if depth < len(RANKS):
            names[depth] = name
    if extras:
        _fill_top_ranks(names, [name for _, _, name in extras])
        extras = [extra for extra in extras if extra[2] != names[DOMAIN]]
    if names[KINGDOM] and PHYLUM in form_of(names[KINGDOM]).ranks:
        # A prokaryote's kingdom is blanked, and this name would be lost to the check of the table.
        extras.append((KINGDOM, "clade", names[KINGDOM]))
    return reconcile(names), extras


def _fill_top_ranks(names: list[str], others: list[str]) -> None:
    """A domain or a kingdom is one at whatever rank a reference puts it."""
    if not names[DOMAIN] and names[KINGDOM].startswith("Eukaryota"):
        names[DOMAIN], names[KINGDOM] = names[KINGDOM], ""
    for name in (*others, names[PHYLUM]):
        if name.lower() in taxon_names.DOMAIN_OF_KINGDOM:
            names[KINGDOM] = names[KINGDOM] or name
        elif name in taxon_names.DOMAINS or name.endswith("viria"):
            names[DOMAIN] = names[DOMAIN] or (name if name in taxon_names.DOMAINS else "Viruses")
