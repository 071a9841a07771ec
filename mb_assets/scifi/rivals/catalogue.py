"""The list of rivals. A report reads it for the names, so it imports none of them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mb_assets.scifi.rivals.contest import Contest


@dataclass(frozen=True, kw_only=True)
class Rival:
    """Another way from abundances to a function.

    Attributes
    ----------
    key
        Its `method` in the tables.
    name
        What a report calls it.
    function
        ``module:name`` of a function from a `Contest` to a `RivalResult`.
    in_fold
        Likewise, the function of a `Fold` that does its slow part, if it has one. Those calls are
        shared among workers, and `Contest.in_each_fold` then gives their outcomes.
    source
        The work to cite for it, as `engine/reports/references.py` names it.
    applies
        Whether it can be scored on this data. Most need a feature in every training set.
    """

    key: str
    name: str
    function: str
    in_fold: str | None = None
    source: str | None = None
    applies: Callable[["Contest"], bool] = lambda contest: contest.has_features


RIVALS = (
    Rival(
        key="scifi_linear",
        name="SCiFI's groups, linear map",
        function="mb_assets.scifi.rivals.given_sums:scifi_linear",
        applies=lambda contest: True,
    ),
    Rival(
        key="total_abundance",
        name="Total abundance alone",
        function="mb_assets.scifi.rivals.given_sums:total_abundance",
        applies=lambda contest: True,
    ),
    Rival(
        key="phylum_sums",
        name="Sums by phylum",
        function="mb_assets.scifi.rivals.given_sums:phylum_sums",
        applies=lambda contest: contest.phyla is not None,
    ),
    Rival(
        key="cooccurrence_linear",
        name="Co-occurrence groups, linear map",
        function="mb_assets.scifi.rivals.unsupervised:cooccurrence_linear",
        in_fold="mb_assets.scifi.rivals.unsupervised:cooccurrence_groups",
    ),
    Rival(
        key="cooccurrence_network",
        name="Co-occurrence groups, network",
        function="mb_assets.scifi.rivals.unsupervised:cooccurrence_network",
        in_fold="mb_assets.scifi.rivals.unsupervised:cooccurrence_groups",
    ),
    Rival(
        key="pca_linear",
        name="Principal components, linear map",
        function="mb_assets.scifi.rivals.unsupervised:pca_linear",
        in_fold="mb_assets.scifi.rivals.unsupervised:principal_components",
    ),
    Rival(
        key="pca_network",
        name="Principal components, network",
        function="mb_assets.scifi.rivals.unsupervised:pca_network",
        in_fold="mb_assets.scifi.rivals.unsupervised:principal_components",
    ),
    Rival(
        key="metropolis_linear",
        name="Metropolis search, linear map",
        function="mb_assets.scifi.rivals.metropolis:metropolis_linear",
        in_fold="mb_assets.scifi.rivals.metropolis:several_groups",
        source="Zhao et al. 2024",
    ),
    Rival(
        key="eqo",
        name="EQO, one group",
        function="mb_assets.scifi.rivals.metropolis:eqo",
        in_fold="mb_assets.scifi.rivals.metropolis:one_group",
        source="Shan et al. 2023",
        applies=lambda contest: contest.has_features and contest.has_one_target,
    ),
    Rival(
        key="lasso",
        name="Lasso",
        function="mb_assets.scifi.rivals.lasso:lasso",
        in_fold="mb_assets.scifi.rivals.lasso:lasso_scores",
        source="Tibshirani 1996",
    ),
    Rival(
        key="random_forest",
        name="Random forest on all features",
        function="mb_assets.scifi.rivals.forest:random_forest",
        in_fold="mb_assets.scifi.rivals.forest:forest_predictions",
        source="Breiman 2001",
    ),
)
