"""SHAP values of the model that predicts, for the original taxa and InterPro entries."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from mb_assets.deeptoa.model import Model
from mb_assets.deeptoa.profiles import Examples, Floats, Profiles, positions
from mb_assets.deeptoa.studies import representative_order
from mb_assets.errors import InputError, suggestion

_SAMPLES_AT_ONCE = 64
_LEAST_LOGIT_RISE = 1e-6


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why each sample has the logit that it has for one class.

    Attributes
    ----------
    labels
        Per sample, the class that is explained.
    features
        `profile`, `feature`, `description` and `background_share` of each column of `values`: all
        that training saw and all that the samples hold.
    values, shares
        Of shape (samples, features): SHAP values in logits, and shares of the sample's reads.
    base_values, logits
        Per sample. The base value and the SHAP values add up to the logit.
    """

    samples: list[str]
    labels: list[str]
    features: pl.DataFrame
    values: Floats
    shares: Floats
    base_values: Floats
    logits: Floats

    @property
    def residual(self) -> float:
        """The largest failure to add up, relative to the mean distance of logit from base value."""
        rises = self.logits - self.base_values
        worst = np.abs(self.values.sum(axis=1) - rises).max()
        return float(worst / max(np.abs(rises).mean(), _LEAST_LOGIT_RISE))

    def reasons(self, n: int = 10) -> pl.DataFrame:
        """For each sample, the `n` features with the largest effect for or against its label."""
        return pl.concat(
            self.features.with_columns(share=shares, value=values)
            .filter(pl.col("value") != 0)
            .sort(pl.col("value").abs(), descending=True, maintain_order=True)
            .head(n)
            .select(pl.lit(sample).alias("sample"), pl.lit(label).alias("best_label"), pl.all())
            for sample, label, values, shares in zip(
                self.samples, self.labels, self.values, self.shares, strict=True
            )
        )

    def mean(self) -> pl.DataFrame:
        """Every feature with its mean share and SHAP value over the samples, highest first."""
        return self.features.with_columns(
            share=self.shares.mean(axis=0), value=self.values.mean(axis=0)
        ).sort("value", descending=True, maintain_order=True)


def explain(
    model: Model, profiles: Profiles, label: str | None = None, device: str = "cpu"
) -> Explanation:
    """Explain the logit of `label`, or by default that of each sample's best label."""
    if label is not None and label not in model.classes:
        raise InputError(f"The model has no class {label!r}. {suggestion(label, model.classes)}")
    prediction = model.predict(profiles, device)
    n_samples = len(profiles.samples)
    labels = prediction.best_labels.tolist() if label is None else [label] * n_samples
    logits = prediction.logits[np.arange(n_samples), positions(labels, model.classes)]
    if np.isinf(logits).any():
        sample = profiles.samples[np.isinf(logits).argmax()]
        raise InputError(f"{label!r} was not trained on the kind of profile that {sample!r} has.")

    features, values, shares, base_values = [], [], [], np.zeros(n_samples)
    readings = model.read(profiles)
    for kind, vote in model.votes(readings).items():
        branch = model.branches[kind]
        profile = readings[kind].profile.with_features_of(branch.background)
        background = branch.read(branch.background.with_features_of(profile))
        targets = np.where(vote > 0, positions(labels, branch.classes), -1)
        weights = vote / branch.temperature
        own = np.zeros(profile.counts.shape)
        for target in np.setdiff1d(targets, [-1]):
            chosen = np.flatnonzero(targets == target)
            for rows in np.array_split(chosen, 1 + len(chosen) // _SAMPLES_AT_ONCE):
                reading = branch.read(profile.take(rows))
                own[rows], base = branch.scorer.attribute(reading, background, int(target), device)
                base_values[rows] += weights[rows] * base
        values.append(weights[:, None] * own)
        shares.append(profile.shares().toarray())
        features.append(
            pl.DataFrame(
                {
                    "profile": kind,
                    "feature": profile.features,
                    "description": background.profile.descriptions,
                    "background_share": background.profile.shares().mean(axis=0),
                }
            ).with_columns(pl.col("description").replace("", None))
        )
    return Explanation(
        profiles.samples,
        labels,
        pl.concat(features),
        np.hstack(values),
        np.hstack(shares),
        base_values,
        logits,
    )


def explain_class(
    model: Model, examples: Examples, label: str, *, n_samples: int, seed: int, device: str
) -> list[Explanation]:
    """Explain a class on samples of it that are drawn across its studies.

    Branches that know different classes never vote together, so each is explained apart.
    """
    together = len({branch.classes for branch in model.branches.values()}) == 1
    parts = [model.branches] if together else [{k: b} for k, b in model.branches.items()]
    explanations = []
    for branches in parts:
        rows = examples.profiles.having(branches)
        rows = rows[examples.labels[rows] == label]
        if all(label in branch.classes for branch in branches.values()):
            rng = np.random.default_rng(seed)
            order = representative_order(examples.labels[rows], examples.studies[rows], rng)
            drawn = examples.profiles.take(rows[order[:n_samples]])
            explanations.append(explain(replace(model, branches=branches), drawn, label, device))
    return explanations
