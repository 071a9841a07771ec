"""Training the ensembles of several searches. Each stage hands all its tasks over as one batch."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import torch

from mb_assets.devices import resolve_device
from mb_assets.scifi.gumbel.batching import in_batches
from mb_assets.scifi.gumbel.search import Ensemble, Search, best_of, second_vote
from mb_assets.scifi.gumbel.task import Task
from mb_assets.scifi.gumbel.training import Trainer
from mb_assets.scifi.proposals import AUTO, Proposal
from mb_assets.scifi.validation import Validation, sample_losses


def gumbel_proposals(
    asked: Mapping[Search, Collection[int]],
) -> Iterator[tuple[Search, Proposal]]:
    """For each search and its numbers of groups: train ensembles, vote, and refine the vote."""
    settings = next(iter(asked)).ground.settings
    device = resolve_device(settings.device)
    # Choosing the number of groups may call for further ensembles, once it has seen the first.
    while due := [(search, n) for search in asked for n in search.untrained(asked[search])]:
        tasks = [search.members_task(n_groups) for search, n_groups in due]
        found = in_batches(train_ensembles, tasks, device)
        for (search, n_groups), ensemble in zip(due, found, strict=True):
            search.ensembles[n_groups] = ensemble

    answered: dict[tuple[Search, int], list[int]] = {}
    for search, numbers in asked.items():
        for number in numbers:
            n_groups = search.best_number() if number == AUTO else search.at_most(number)
            answered.setdefault((search, n_groups), []).append(number)
    votes = {(search, n_groups): search.first_vote(n_groups) for search, n_groups in answered}
    if settings.refine:
        tasks = [search.refining_task(shares) for (search, _), shares in votes.items()]
        refined = in_batches(_final_labels, tasks, device)
        for case, task, labels in zip(answered, tasks, refined, strict=True):
            votes[case] = second_vote(votes[case], task.columns, labels)
    for (search, n_groups), shares in votes.items():
        for number in answered[search, n_groups]:
            yield search, search.proposal(shares, number)


def train_ensembles(tasks: Sequence[Task], device: torch.device) -> list[Ensemble]:
    """Train once through the phases, validate the hard groups after each, and keep the best.

    A task that has no use for overtime trains on with the batch, but is no longer validated.
    """
    trainer = Trainer(tasks, device)
    paths: list[list[Ensemble]] = [[] for _ in tasks]
    active = list(range(len(tasks)))
    for number, phase in enumerate(tasks[0].phases):
        if phase.overtime:
            active = [at for at in active if best_of(paths[at]) is paths[at][-1]]
        if not active:
            break
        trainer.learn_groups(number)
        for at in active if phase.eligible else ():
            paths[at].append(_validated(trainer, at, number))
    return [best_of(path) for path in paths]


def _validated(trainer: Trainer, at: int, number: int) -> Ensemble:
    problem, phase = trainer.tasks[at].problem, trainer.tasks[at].phases[number]
    labels = trainer.labels(at, gated=phase.sparsity is not None)
    predictions, left_out = trainer.predict(at, labels), ~problem.training
    predictions = np.clip(predictions, problem.targets.min(axis=0), problem.targets.max(axis=0))
    pooled = (predictions * left_out[:, :, None]).sum(axis=0) / left_out.sum(axis=0)[:, None]
    own_losses = sample_losses(problem, predictions) * left_out
    return Ensemble(
        phase=phase,
        labels=labels.cpu().numpy(),
        n_samples=len(problem.units),
        validation=Validation(np.bincount(problem.units, sample_losses(problem, pooled))),
        member_losses=own_losses.sum(axis=1) / left_out.sum(axis=1),
    )


def _final_labels(tasks: Sequence[Task], device: torch.device) -> list[np.ndarray]:
    trainer, phases = Trainer(tasks, device), tasks[0].phases
    for number in range(len(phases)):
        trainer.learn_groups(number)
    gated = phases[-1].sparsity is not None
    return [trainer.labels(at, gated=gated).cpu().numpy() for at in range(len(tasks))]
