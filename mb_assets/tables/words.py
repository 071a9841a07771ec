"""The words that tools and people put in headers, compared by `key`."""

import re
import unicodedata

from mb_assets.lineages import RANKS

_ID = "(id|ids|name|names|accession|code|number|no)?"
SAMPLE = re.compile(f"x?(samples?|specimen|run|library|biosample){_ID}")
FEATURE = re.compile(
    f"x?(features?|z?otus?|asvs?|esv|observation|tax(on|a)|clade|genes?|genefamily|pathways?"
    f"|ipr|interpro|ko|go|module|function|genome|mag|strain){_ID}"
)
ID = re.compile(f"{SAMPLE.pattern}|{FEATURE.pattern}|id|name|accession|rownames?")
ROW_NUMBER = re.compile("|x|1|unnamed0|index|indexlevel0|row|no")
LINEAGE = re.compile("(consensus|full)?(taxonomy|lineage)|taxon|classification")
RANK = re.compile("|".join([*RANKS, "superkingdom"]))
DESCRIPTION = re.compile("description|definition|name")
# Columns that describe a row even where they hold numbers.
ANNOTATION = re.compile(
    f"{LINEAGE.pattern}|{RANK.pattern}|description|confidence|size|(seq|sequence|gene)?length"
    "|(ncbi|clade)?tax(onomy)?id|taxonomylvl|additionalspecies|coverage|numotus"
    "|estimatednumberofreadsfromtheclade|krakenassignedreads|addedreads|fractiontotalreads"
)
# Headers of a column of values that do not say which sample they belong to.
VALUE = re.compile(
    "(read)?counts?|reads|(relative)?abundance|value|frequency|freq|n|newestreads"
    r"|metaphlan\d?analysis|(ssu|lsu)(rrna)?|itsonedb|unite|pr2"
)
TOTAL = re.compile("(grand|row|col|column)?(totals?|sums?)|total(reads|counts?)")


def key(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def is_word(pattern: re.Pattern[str], name: str) -> bool:
    """Whether a header is one of the words in `pattern`."""
    return pattern.fullmatch(key(name)) is not None


def tidy(cell: str) -> str:
    """A cell without the differences that nobody can see."""
    return unicodedata.normalize("NFC", cell.strip().strip("\u200b\ufeff"))
