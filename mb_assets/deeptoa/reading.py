"""What an architecture is given, and what it must answer."""

from dataclasses import dataclass
from typing import Protocol

from mb_assets.deeptoa.inputs import Inputs
from mb_assets.deeptoa.profiles import Floats, Profile


@dataclass(frozen=True, eq=False)
class Reading:
    """A profile, its `rank_roots`, and its distance to the nearest sample of each class."""

    profile: Profile
    roots: Inputs
    distances: Floats


class Scorer(Protocol):
    """A trained architecture for one kind of profile."""

    def logits(self, reading: Reading, device: str) -> Floats:
        """Of shape (samples, classes). Each row sums to zero."""

    def attribute(
        self, reading: Reading, background: Reading, target: int, device: str
    ) -> tuple[Floats, Floats]:
        """SHAP values (samples, features) and base values (samples,) of one class's logit.

        The two readings have the same features.
        """
