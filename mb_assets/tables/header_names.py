"""The words that tools and people put in headers, compared by `key`."""

import re
import unicodedata
from collections.abc import Iterable

from mb_assets.formulas import unescape
from mb_assets.lineages.ranks import EXTRA_RANKS, RANKS

_PUNCTUATION = re.compile(r"[\W_]+")
_ID = "(id|ids|name|names|accession|code|number|no)?"
SAMPLE = re.compile(f"x?(samples?|specimen|run|library|biosample){_ID}")
FEATURE = re.compile(
    f"x?(features?|z?otus?|asvs?|esv|observation|tax(on|a)|clade|genes?|genefamily|pathways?"
    f"|ipr|interpro|ko|go|module|function|genome|contig|mag|strain){_ID}"
    "|representativesequence"
)
ID = re.compile(f"{SAMPLE.pattern}|{FEATURE.pattern}|id|name|accession|rownames?")
NUMBERED_ID = re.compile(f"(?=.*(id|name|number|sample|otu|feature)$)({ID.pattern})")
ROW_NUMBER = re.compile("|x|1|unnamed0|index|indexlevel0|row|no")
LINEAGE = re.compile("(consensus|full)?(taxonomy|lineage)|taxon|classification")
RANK = re.compile("|".join([*RANKS, "superkingdom", *EXTRA_RANKS]))
DESCRIPTION = re.compile("description|definition|name")
# Columns that describe a row even where they hold numbers.
ANNOTATION = re.compile(
    f"{LINEAGE.pattern}|{RANK.pattern}|description|confidence|size|(seq|sequence|gene)?length"
    "|(ncbi|clade)?tax(onomy)?id|taxonomylvl|additionalspecies|coverage|numotus"
    "|estimatednumberofreadsfromtheclade|idlineage"
)
# Headers of a column of values that do not say which sample they belong to.
VALUE = re.compile(
    "(read)?counts?|reads|(relative)?abundance|value|frequency|freq|n|newestreads"
    r"|metaphlan\d?analysis|(ssu|lsu)(rrna)?|itsonedb|unite|pr2"
)
# Matched against ids as they are spelt.
TOTAL = re.compile(r"(?i)(grand|row|col|column)?[ _.]?(total|sum)s?([ _.]?(reads|counts?))?:?")
IN_TOTAL = ("total", "sum")
"""Whatever `TOTAL` matches holds one of these."""
MELTED = re.compile("variable|name|key")
ANY = re.compile(
    "|".join(word.pattern for word in (ID, ANNOTATION, DESCRIPTION, VALUE, MELTED))
    + "|group|queryname"
)


def key(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    if name.isascii() and name.isalnum():
        return name.lower()
    return _PUNCTUATION.sub("", unicodedata.normalize("NFKC", name).casefold())


def is_word(pattern: re.Pattern[str], name: str) -> bool:
    """Whether a header is one of the words in `pattern`."""
    return pattern.fullmatch(key(name)) is not None


def tidy(cell: str) -> str:
    """A cell without the differences that nobody can see."""
    if cell.isascii():
        return cell.strip()
    return unicodedata.normalize("NFC", cell.strip().strip("\u200b\ufeff").replace("\xa0", " "))


def cell_text(cell: str) -> str:
    """A file's cell, tidied, and without the apostrophe that kept it from running as a formula."""
    text = cell.strip() if cell.isascii() else tidy(cell)
    return unescape(text).lstrip() if text.startswith("'") else text


def cell_texts(cells: list[str]) -> list[str]:
    """The `cell_text` of each, which is quick where none needs more than trimming."""
    text = "".join(cells)
    return list(map(str.strip if text.isascii() and "'" not in text else cell_text, cells))


def fold(text: str) -> str:
    """Text without the differences of case and spacing that typing brings."""
    return " ".join(text.split()).casefold()


class ColumnNames:
    """Finds a column as it is spelt, else in any letter case, else without its punctuation."""

    _SPELLINGS = (tidy, fold, key)

    def __init__(self, names: Iterable[str]) -> None:
        self._lookups: list[dict[str, list[int]]] = [{} for _ in self._SPELLINGS]
        for position, name in enumerate(names):
            for lookup, spelling in zip(self._lookups, self._SPELLINGS, strict=True):
                lookup.setdefault(spelling(name), []).append(position)

    def find(self, name: str) -> list[int]:
        """The positions of the columns that match `name` most closely."""
        for lookup, spelling in zip(self._lookups, self._SPELLINGS, strict=True):
            if (spelt := spelling(name)) and spelt in lookup:
                return lookup[spelt]
        return []
