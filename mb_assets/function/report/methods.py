"""The methods paragraph of a function dataset."""

from collections.abc import Iterator

from mb_assets.charts.page import Section
from mb_assets.charts.wording import brief, in_words
from mb_assets.engine.reports.provenance import methods_section
from mb_assets.errors import counted
from mb_assets.function.cohorts.methods import method_sentences as cohort_sentences
from mb_assets.function.dataset import FunctionDataset
from mb_assets.function.effects import methods as effect_methods
from mb_assets.function.evidence.tables import PERMUTATION_TESTS
from mb_assets.function.groups.tables import TARGET_SCORES
from mb_assets.function.guilds import figures as guild_figures
from mb_assets.function.inputs.steps import FEATURE_TABLE, RAW_TABLES
from mb_assets.function.many_targets import report as many_targets
from mb_assets.function.mechanism.steps import mechanism_of
from mb_assets.function.mechanism.tables import CRM_FITS
from mb_assets.function.method_names import MAPS
from mb_assets.function.report.data_methods import data_sentences, stated
from mb_assets.function.results import FunctionResults
from mb_assets.function.validation import methods as validation
from mb_assets.scifi.rivals.catalogue import RIVALS

FINDING_RULE = (
    "Groups count as a finding if they raise the held-out score by at least 0.01, and a test of "
    "that gain over independent units (Clark and West 2007) gives p ≤ 0.05."
)
_SEARCHES = {
    "distillation": "were chosen to imitate a dense model, the mean of a ridge regression and of "
    "extremely randomised trees (Geurts et al. 2006)",
    "stepwise": "were chosen by stepwise least squares",
    "gumbel": "were chosen by the vote of an ensemble of gated Gumbel-softmax models",
    "none": "were those of the pinned guilds",
}


def methods(results: FunctionResults, dataset: FunctionDataset) -> Section:
    parts = (data_sentences, _analysis, cohort_sentences, validation.method_sentences)
    text = " ".join(sentence for part in parts for sentence in part(results, dataset))
    libraries = ["torch", "numpy", "scipy", "scikit-learn"]
    section = methods_section(dataset, text, libraries)
    if notes := results.summary(RAW_TABLES).get("notes"):
        section.blocks.append(f"Noted while reading the data: {notes}")
    return section


def _analysis(results: FunctionResults, dataset: FunctionDataset) -> Iterator[str]:
    yield from many_targets.method_sentences(results, dataset)
    scifi, sizes = dataset.scifi, results.summary(FEATURE_TABLE)
    settings, verdict = dataset.scifi_settings(), results.verdict
    options = {"search": "search", "scale": "scale of the sums", "n_groups": "number of groups"}
    given = {
        name: value
        for key, name in options.items()
        if (value := settings.get(key, "auto")) != "auto"
    }
    chosen = [f"the {name}" for name in (*options.values(), "form of the map") if name not in given]
    covariates = dataset.function.covariates
    targets = ["the targets"] if results.encoding.panel else dataset.function.targets
    yield (
        f"Groups whose sums predict {in_words(targets, most=10)}"
        f"{f', beside {in_words(covariates, most=10)},' if covariates else ''} were sought with "
        f"SCiFI (Schmitt et al. 2026) as implemented in mb-assets, with the seed {scifi.seed}. "
        f"Inner cross-validation chose {in_words(chosen)}."
    )
    for name, value in given.items():
        yield f"The {name} was set to {value}."
    if others := [pair for pair in (scifi.model_extra or {}).items() if pair[0] not in options]:
        yield f"Other settings were the defaults, except {stated(others)}."
    if results.n_groups:
        link = ", followed by a logistic function" if results.encoding.classes else ""
        yield (
            f"The members {_SEARCHES[verdict['search']]}. {verdict['meaning']} The map from the "
            f"groups to the prediction is {MAPS[verdict['map']]}{link}. Core members were chosen "
            "in at least 80% of the inner fits, and the fit is worse without each of them."
        )
    split = "samples"
    if results.unit:
        split = f"whole units ({brief(results.unit)}, n = {sizes['units']:,})"
    folds = f"each of five outer folds of {split}, and the held-out predictions were pooled"
    if results.encoding.cohort:
        folds = f"each cohort in turn, with inner folds of {split}"
    yield (
        f"Unlike in the original method, every choice was made on training data: the whole "
        f"procedure was repeated without {folds}. Intervals come from 1,000 resamples of whole "
        "units (Hesterberg 2015), widened for the folds' shared training samples."
    )
    yield _rivals(results)
    yield FINDING_RULE
    if results.read(TARGET_SCORES).height > 1:
        yield (
            "Each target was tested, with the false discovery rate held at 5% (Benjamini and "
            "Hochberg 1995)."
        )
    yield from effect_methods.method_sentences(results, dataset)
    if results.n_groups:
        n_seeds = dataset.evidence.seeds
        seeds = f" and of {counted(n_seeds, 'further seed')}" if n_seeds else ""
        yield f"Stability is each group's Jaccard index with the groups of each fold{seeds}."
    yield from guild_figures.method_sentences(results, dataset)
    for count in results.read(PERMUTATION_TESTS)["n_permutations"]:
        yield f"The score was tested against {counted(count, 'shuffle')} of the units' abundances."
    if results.read(CRM_FITS).height:
        mechanism = mechanism_of(dataset)
        yield (
            "A consumer-resource model with the groups as its biomasses was fitted to each "
            f"replicate, with a {'searched' if mechanism.gamma is None else 'fixed'} growth "
            f"{mechanism.gamma_is} for each group and linearised 95% intervals. On held-out folds "
            f"it was compared with {mechanism.null_draws} random groupings of matched abundance."
        )
        said = {"gamma_is", "null_draws", "series", "initial"}
        if changed := stated(mechanism.model_dump(exclude=said, exclude_defaults=True).items()):
            yield f"That model had {changed}."


def _rivals(results: FunctionResults) -> str:
    cited = [f"{r.name} ({r.source})" for r in RIVALS if r.source and r.key in results.scores]
    among = f" The rivals by other authors were: {'; '.join(cited)}." if cited else ""
    return (
        f"The same folds scored {counted(results.rivals.height, 'rival')}, all as implemented in "
        f"mb-assets, and each column of the metadata as a lone predictor.{among}"
    )
