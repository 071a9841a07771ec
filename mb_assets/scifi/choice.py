"""Choosing among the candidates on inner validation.

Among a dozen candidates and a hundred samples, the lowest loss is largely luck, and always taking
it costs more than it gains. So the safest bet stands until another has shown better.
"""

from collections.abc import Sequence

from mb_assets.scifi.candidate import Candidate
from mb_assets.scifi.guilds.sums import SCALE_SAVING
from mb_assets.scifi.head import STRAIGHT_FORMS
from mb_assets.scifi.maps import Map

# Standard errors by which a smaller distillation must lead the full one.
_SMALLER_LEAD = 1.5
# Likewise for the groups of another search, unless their members are steady: then a tie is enough.
_UNSTEADY_LEAD = 1.0
_STEADY_JACCARD = 0.65
# Or by which one must trail, to lose where it has the benefit of the doubt.
_CLEAR_LEAD = 3.0
# One or two levels are steady all too easily, and leave most samples tied.
_FEWEST_STEADY_MEMBERS = 3
# Abundances contend if they save this share of what the best does, and that this share of the loss.
_CONTENDING, _STRONG_SIGNAL = 0.75, 0.25
# Below this, real classes gained nothing from the longer search.
_STRONG_SIGNAL_OF_CLASSES = 0.5


def choose(candidates: Sequence[Candidate]) -> Candidate | None:
    """The winner, or None if no groups gain anything at all."""
    best = None
    for search in ("distillation", "stepwise", "gumbel"):
        finalist = _finalist(candidates, search)
        if not finalist or not finalist.simplest.shrinkage:
            continue
        if not best or _displaces(finalist, best):
            best = finalist
    return best


def abundances_contend(candidates: Sequence[Candidate], without_groups: Map) -> bool:
    """Whether plain sums carry enough of a strong signal to deserve a longer search."""
    plain = [each for each in candidates if each.ground.scale == "abundance"]
    if not (best := choose(candidates)) or not (own := _finalist(plain, "stepwise")):
        return False
    loss = without_groups.validation.loss
    most, saved = (loss - each.simplest.validation.loss for each in (best, own))
    strong = _STRONG_SIGNAL_OF_CLASSES if without_groups.problem.categorical else _STRONG_SIGNAL
    return most > strong * loss and saved > _CONTENDING * most


def _finalist(candidates: Sequence[Candidate], search: str) -> Candidate | None:
    """The best of one search, judged by straight lines."""
    own = [each for each in candidates if each.proposal.search == search and each.n_groups]
    best = min(own, key=lambda each: _cost(each, each.straight), default=None)
    if not best or search != "distillation":
        return best
    usual = [each for each in own if each.proposal.is_usual]
    full = min(usual, key=lambda each: each.simplest.validation.loss, default=best)
    return best if _lead(best.straight, full.straight) > _SMALLER_LEAD else full


def _cost(candidate: Candidate, fitted: Map) -> float:
    saving = 0 if candidate.ground.scale == "abundance" else SCALE_SAVING
    return fitted.validation.loss / (1 - saving)


def _lead(own: Map, other: Map) -> float:
    return own.validation.lead_over(other.validation)


def _displaces(candidate: Candidate, holder: Candidate) -> bool:
    lead = _lead(candidate.simplest, holder.simplest)
    if holder.proposal.search == "stepwise" and holder.ground.scale == candidate.ground.scale:
        # Stepwise assumes a straight map. If several groups have none, the search with a network is
        # safer, and validation sees only its single models, which their vote improves on.
        is_bent = holder.simplest.form.name not in STRAIGHT_FORMS and holder.n_groups > 1
        return lead > (-_CLEAR_LEAD if is_bent else _UNSTEADY_LEAD)
    if candidate.steadiness >= _STEADY_JACCARD:
        has_several = candidate.n_members >= _FEWEST_STEADY_MEMBERS
        # One group that comes back whole is not to be split and padded for an uncertain gain.
        if has_several and candidate.n_groups == 1 and lead > -_UNSTEADY_LEAD:
            return True
        if has_several or candidate.ground.scale == "abundance":
            return _cost(candidate, candidate.simplest) <= _cost(holder, holder.simplest)
    return lead > _UNSTEADY_LEAD
