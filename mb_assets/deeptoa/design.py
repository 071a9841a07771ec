"""The choices that define a DeepToA model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from mb_assets.errors import InputError, suggestion

if TYPE_CHECKING:
    from mb_assets.deeptoa.profiles import Floats
    from mb_assets.taxonomy.clusters import TaxonomyClusters

Architecture = Literal["blend", "paper", "bilstm"]
PAPER_CLUSTERS = 10_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Design:
    """See `DeepToA` for the settings.

    Attributes
    ----------
    clusters, description_vectors
        For the paper's architecture; computed when needed if not given. They come from names
        alone, never from counts or labels, so folds may share them.
    calibrate
        Without it the probabilities and `unknown` mean little, but the best label stands.
    """

    architecture: Architecture = "blend"
    epochs: int | None = None
    n_clusters: int = PAPER_CLUSTERS
    device: str = "auto"
    seed: int = 0
    clusters: "TaxonomyClusters | None" = None
    description_vectors: "Mapping[str, Floats] | None" = None
    calibrate: bool = True

    def __post_init__(self) -> None:
        if self.architecture not in get_args(Architecture):
            hint = suggestion(str(self.architecture), get_args(Architecture))
            raise InputError(f"There is no architecture {self.architecture!r}. {hint}")
        for name, value in (("epochs", self.epochs), ("n_clusters", self.n_clusters)):
            if value is not None and value < 1:
                raise InputError(f"{name} is {value}. It must be at least 1.")
