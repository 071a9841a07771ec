"""What the terminal and the report call each method, and which of them are rivals."""

import polars as pl

from mb_assets.scifi.rivals.catalogue import RIVALS

METHOD_NAMES = {"scifi": "SCiFI", "covariates": "Covariates alone", "guilds": "Pinned guilds"} | {
    rival.key: rival.name for rival in RIVALS
}
METHOD_NAME = pl.col("method").replace(METHOD_NAMES)
METHOD_KIND = pl.when(method="scifi").then(pl.lit("SCiFI")).otherwise(pl.lit("other"))

# Another map on SCiFI's own groups says nothing of whether they were worth finding.
IS_RIVAL = pl.col("method").is_in([r.key for r in RIVALS if not r.key.startswith("scifi")])

MAPS = {
    "line": "a straight line",
    "ratio": "the logarithm of the ratio of the two groups",
    "curve": "a smooth curve for each input, added together",
    "network": "a network with one hidden layer",
}
