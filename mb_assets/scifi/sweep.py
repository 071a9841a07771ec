"""The whole procedure on several training sets and numbers of groups.

The Gumbel-softmax search takes all training sets together, so that a GPU trains them as one batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from mb_assets.scifi.candidate import Candidate, Solution, without_groups
from mb_assets.scifi.choice import abundances_contend, choose
from mb_assets.scifi.guilds.pinning import Pinning
from mb_assets.scifi.maps import covariates_alone
from mb_assets.scifi.problem import Problem
from mb_assets.scifi.proposals import AUTO, Ground, distilled_proposals, stepwise_proposals
from mb_assets.scifi.settings import FitSettings

if TYPE_CHECKING:
    from mb_assets.scifi.gumbel.search import Search

_QUICK_SEARCHES = {"stepwise": stepwise_proposals, "distillation": distilled_proposals}
# The scales that each search tries when the scale is left open.
_USUAL_SCALES = {
    "stepwise": ["abundance", "level", "log", "presence"],
    "distillation": ["level", "log"],
    "gumbel": ["abundance"],
}
# With this many samples for each feature, and in all, Gumbel-softmax can place every feature.
_SAMPLES_PER_FEATURE, _FEWEST_SAMPLES = 2, 200
# On a wide table it needs this many units, or validation cannot tell its gains from luck.
_FEWEST_UNITS = 50


@dataclass(frozen=True)
class Solutions:
    """What one training set gives."""

    chosen: Solution
    """At the number of groups that was set, or the one that inner validation chose."""
    by_number: dict[int, Solution]
    without_groups: Solution
    guilds_alone: Solution | None = None
    """With the pinned guilds, if there are any, and no other groups."""


def sweep(
    problems: Sequence[Problem], settings: FitSettings, numbers: Sequence[int] = ()
) -> list[Solutions]:
    """Solve each problem as the settings say, and also at each of these numbers of groups."""
    own = AUTO if settings.n_groups == "auto" else int(settings.n_groups)
    requests = sorted({own, *numbers})
    contests = [_Contest(problem, settings, requests) for problem in problems]
    # Each further number costs Gumbel-softmax as much again, and seldom gains where it has lost.
    has_rivals = any(each.scales.keys() - {"gumbel"} for each in contests)
    first = [own] if has_rivals else requests
    _enter_gumbel([each for each in contests if each.gumbel_stands_a_chance(own)], first)
    if others := [number for number in requests if number not in first]:
        _enter_gumbel([each for each in contests if each.gumbel_has_won(own)], others)
    return [
        Solutions(
            contest.solution(own),
            {n: contest.solution(n) for n in numbers},
            contest.nothing,
            guilds_alone=contest.pinning.by_themselves if contest.pinning else None,
        )
        for contest in contests
    ]


def _enter_gumbel(contests: Sequence["_Contest"], requests: Sequence[int]) -> None:
    if not contests:
        return
    from mb_assets.scifi.gumbel.ensembles import gumbel_proposals  # Nothing else needs torch.

    by_search = {contest.gumbel_search: contest for contest in contests}
    for search, proposal in gumbel_proposals(dict.fromkeys(by_search, requests)):
        by_search[search].candidates.append(Candidate(search.ground, proposal))


def scales_by_search(settings: FitSettings, *, categorical: bool) -> dict[str, list[str]]:
    """The searches that the settings allow, with the scales that each tries."""
    searches: list[str] = [settings.search]
    if settings.search == "auto":
        # Only the Gumbel-softmax search has a gate, and a penalty on it.
        is_gate_set = not settings.gate or not isinstance(settings.sparsity, str)
        searches = ["gumbel"] if is_gate_set else list(_USUAL_SCALES)
        if not is_gate_set and settings.max_members != "auto":
            searches.remove("gumbel")  # It can keep to no such limit.
    if settings.scale == "auto":
        # A quantity may follow how much there is of a feature. Classes are told better by ranks.
        return {
            search: [scale for scale in _USUAL_SCALES[search] if scale != "log" or not categorical]
            for search in searches
        }
    if len(searches) > 1:
        unsuited = "distillation" if settings.scale == "abundance" else "gumbel"
        searches = [search for search in searches if search != unsuited]
    return {search: [settings.scale] for search in searches}


class _Contest:
    """The candidates on one training set. The quick searches enter theirs at once."""

    def __init__(self, problem: Problem, settings: FitSettings, requests: Sequence[int]) -> None:
        self._problem, self._settings = problem, settings
        self._alone = covariates_alone(problem)
        self.pinning = Pinning(self._alone, settings) if problem.pinned else None
        self._grounds: dict[str, Ground] = {}
        self.nothing = without_groups(self._alone, settings.scale.replace("auto", "abundance"))
        self.scales = (
            scales_by_search(settings, categorical=problem.categorical)
            if len(problem.copies)
            else {}
        )
        self.candidates = [
            Candidate(ground, proposal)
            for search, proposals in _QUICK_SEARCHES.items()
            for ground in map(self.ground, self.scales.get(search, ()))
            for proposal in proposals(ground, requests)
        ]

    def ground(self, scale: str) -> Ground:
        if scale not in self._grounds:
            self._grounds[scale] = Ground(
                self._problem, self._settings, scale, self._alone.covariates
            )
            if self.pinning:
                self._grounds[scale] = self.pinning.beneath(self._grounds[scale])
        return self._grounds[scale]

    @cached_property
    def gumbel_search(self) -> "Search":
        from mb_assets.scifi.gumbel.search import Search

        return Search(self.ground(self.scales["gumbel"][0]))

    def gumbel_stands_a_chance(self, request: int) -> bool:
        """Whether the slow search is asked for, or might win."""
        if "gumbel" not in self.scales:
            return False
        n_samples, n_columns = self._problem.abundances.shape
        is_narrow = n_samples >= max(_SAMPLES_PER_FEATURE * n_columns, _FEWEST_SAMPLES)
        if is_narrow or "distillation" not in self.scales:
            return True
        has_units = self._problem.units.max() + 1 >= _FEWEST_UNITS
        return bool(has_units) and abundances_contend(self._answering(request), self._alone)

    def gumbel_has_won(self, request: int) -> bool:
        best = choose(self._answering(request))
        return best is not None and best.proposal.search == "gumbel"

    def solution(self, request: int) -> Solution:
        best = choose(self._answering(request))
        if self.pinning:
            return self.pinning.beside(best)
        return best.solution if best else self.nothing

    def _answering(self, request: int) -> list[Candidate]:
        return [each for each in self.candidates if request in each.proposal.numbers]
