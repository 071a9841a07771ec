"""Training a model of any architecture."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mb_assets import memory
from mb_assets.deeptoa.calibration import calibrated, calibration_splits
from mb_assets.deeptoa.descriptions import embed_descriptions
from mb_assets.deeptoa.design import Design, usual_clusters
from mb_assets.deeptoa.hierarchy import Hierarchy
from mb_assets.deeptoa.inputs import is_lineage, rank_columns
from mb_assets.deeptoa.learners import LEARNERS
from mb_assets.deeptoa.model import UNKNOWN, Branch, Model
from mb_assets.deeptoa.profiles import (
    Examples,
    Floats,
    Indices,
    Profile,
    ProfileKind,
    Profiles,
    positions,
)
from mb_assets.deeptoa.shares.fitting import fit_sources
from mb_assets.deeptoa.studies import SAMPLES_FOR_STUDY_MEAN, balanced_weights
from mb_assets.devices import resolve_device, running_on
from mb_assets.errors import InputError, listing
from mb_assets.taxonomy.clusters import TaxonomyClusters

# Of the counts in memory at once: themselves, their sums and the roots of those.
_LEAST_COPIES = 3


def fit_model(examples: Examples, design: Design) -> Model:
    """Train and calibrate a branch for each kind of profile that two or more classes have."""
    classes = tuple(np.unique(examples.labels).tolist())
    if UNKNOWN in (name.casefold() for name in classes):
        raise InputError(
            f"A class is called {UNKNOWN!r}, which is the answer for a sample unlike any class. "
            "Leave those samples unlabelled, or rename the class."
        )
    if len(classes) < 2:
        raise InputError(
            f"Training needs two or more classes, but there is only one class, {listing(classes)}."
        )
    device = resolve_device(design.device)
    design = with_embeddings(design, examples.profiles)
    branches: dict[ProfileKind, Branch] = {}
    rehearsed: dict[ProfileKind, tuple[Indices, Floats]] = {}
    for kind, profile in examples.profiles.by_kind.items():
        rows = np.flatnonzero(_informative(profile))
        labels, studies = examples.labels[rows], examples.studies[rows]
        if len(set(labels)) > 1:
            _check_memory(profile)
            with running_on(device):
                branch, held_out, probabilities = _fit_calibrated(
                    kind, profile.take(rows), labels, studies, design
                )
            if branch.calibration == "studies" and not examples.has_studies:
                branch = replace(branch, calibration="samples")
            branches[kind], rehearsed[kind] = branch, (rows[held_out], probabilities)
    if not branches:
        raise InputError(
            "Fewer than two classes have samples with reads in named features. "
            "Check that the table holds counts, and that its lineages reach the phylum."
        )
    learned = tuple(sorted({name for branch in branches.values() for name in branch.classes}))
    kind = max(branches, key=lambda kind: len(branches[kind].classes))
    held_out, probabilities = rehearsed[kind]
    padded = np.pad(probabilities, [(0, 0), (0, 1)])[:, positions(learned, branches[kind].classes)]
    hierarchy = _hierarchy(learned, examples, held_out, padded)
    sources = None
    if design.learn_sources and "taxa" in branches:
        taxa = examples.profiles.by_kind["taxa"]
        sources = fit_sources(taxa, examples.labels, examples.studies, seed=design.seed)
    return Model(learned, branches, examples.profiles.lineage_of, hierarchy, sources)


def _hierarchy(
    classes: tuple[str, ...], examples: Examples, held_out: Indices, probabilities: Floats
) -> Hierarchy | None:
    if (lineages := examples.lineages) is None:
        return None
    hierarchy = Hierarchy.of(classes, examples.labels, examples.studies, lineages)
    if hierarchy is None or not len(held_out):
        return hierarchy
    labels, studies = examples.labels[held_out], examples.studies[held_out]
    weights = balanced_weights(labels, studies, most=SAMPLES_FOR_STUDY_MEAN)
    return hierarchy.calibrated(probabilities, lineages[held_out], weights)


def _check_memory(profile: Profile) -> None:
    counts = profile.counts
    memory.require(
        _LEAST_COPIES * (counts.data.nbytes + counts.indices.nbytes),
        f"Training DeepToA on {counts.shape[0]:,} samples with {counts.nnz:,} counts",
        "Use fewer studies",
    )


def _informative(profile: Profile) -> NDArray[np.bool_]:
    """Which samples have reads in a feature that adds to some sum."""
    return profile.counts @ (rank_columns(profile.features)[1][0] >= 0) > 0


def with_embeddings(design: Design, profiles: Profiles) -> Design:
    """Add the clusters and description vectors that the architecture needs and `design` lacks."""
    is_paper = design.architecture == "paper"
    needs_clusters = is_paper or (design.architecture == "network" and not design.start)
    if needs_clusters and design.clusters is None and (taxa := profiles.by_kind.get("taxa")):
        if lineages := list(filter(is_lineage, taxa.features)):
            n_clusters = design.n_clusters or usual_clusters(design.architecture, len(lineages))
            found = TaxonomyClusters.fit(lineages, n_clusters=n_clusters, random_state=design.seed)
            design = replace(design, clusters=found)
        elif is_paper:
            raise InputError(
                "The paper's architecture clusters taxa by lineage, but the features have none: "
                f"{listing(taxa.features, most=3)}. Supply a taxonomy or use the default."
            )
    entries = profiles.by_kind.get("interpro")
    if is_paper and design.description_vectors is None and entries:
        vectors = embed_descriptions(entries.descriptions, random_state=design.seed)
        design = replace(
            design, description_vectors=dict(zip(entries.features, vectors, strict=True))
        )
    return design


def _fit_calibrated(
    kind: ProfileKind, profile: Profile, labels: NDArray, studies: NDArray, design: Design
) -> tuple[Branch, Indices, Floats]:
    """The branch, the rows that its rehearsals held out, and their calibrated probabilities."""
    # InterPro entries have no relatives, and each sample has thousands of them.
    if design.architecture == "network" and kind == "interpro":
        design = replace(design, architecture="blend", start=None)
    rng = np.random.default_rng(design.seed)
    learner = LEARNERS[design.architecture](kind, profile, labels, studies, design, rng)
    branch = learner.fit_on_all()
    calibration, splits = (
        calibration_splits(labels, studies, rng) if design.calibrate else ("nothing", [])
    )
    splits = learner.worth_rehearsing(splits)
    trials = [learner.rehearse(rows, held_out) for rows, held_out in splits]
    branch, probabilities = calibrated(
        replace(branch, calibration=calibration), trials, design.device
    )
    return branch, np.concatenate([np.empty(0, int), *(rows for _, rows in splits)]), probabilities
