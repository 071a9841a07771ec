"""Checked time series: a growth arm and an inhibited arm for each replicate."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mb_assets.crm.model import Course
from mb_assets.errors import InputError

FEWEST_READINGS = 3


class Arm(NamedTuple):
    """Two (replicates, points) arrays, both NaN where a reading is missing."""

    time: np.ndarray
    resource: np.ndarray

    @property
    def n_readings(self) -> np.ndarray:
        return np.isfinite(self.time).sum(axis=1)

    @property
    def is_first(self) -> np.ndarray:
        """(replicates, points) True at each replicate's earliest reading."""
        time = np.nan_to_num(self.time, nan=np.inf)
        earliest = np.isfinite(time) & (time == time.min(axis=1, keepdims=True, initial=np.inf))
        return earliest & (earliest.cumsum(axis=1) == 1)

    def start(self) -> "Arm":
        """The earliest readings alone; zeros where there is none."""
        return Arm(*(values.sum(axis=1, where=self.is_first, keepdims=True) for values in self))

    def balance(self, course: Course, time: np.ndarray) -> np.ndarray:
        """The first reading less what is consumed from then until `time`. It may be negative."""
        start = self.start()
        return start.resource - course.consumed(time) + course.consumed(start.time)

    def fitted(self, course: Course) -> np.ndarray:
        """(replicates, points) The model's resource at the readings."""
        return np.maximum(self.balance(course, self.time), 0)


@dataclass(frozen=True)
class Series:
    """The two arms of every replicate. An inhibited arm may have no readings at all."""

    growth: Arm
    inhibited: Arm

    def __len__(self) -> int:
        return len(self.growth.time)

    def take(self, rows: np.ndarray) -> "Series":
        return Series(*(Arm(arm.time[rows], arm.resource[rows]) for arm in self.arms))

    @property
    def arms(self) -> tuple[Arm, Arm]:
        return self.growth, self.inhibited

    @property
    def last_time(self) -> float:
        return float(np.nanmax(self.growth.time))


def as_series(time: Any, resource: Any, inhibited_time: Any, inhibited_resource: Any) -> Series:
    """Check both arms. One row of times may serve every replicate."""
    growth = _as_arm(time, resource, "")
    inhibited = _as_arm(inhibited_time, inhibited_resource, "inhibited_")
    if len(growth.time) != len(inhibited.time) or not len(growth.time):
        raise InputError(
            f"resource has {len(growth.time)} replicates and inhibited_resource has "
            f"{len(inhibited.time)}. Give both the same replicates, and at least one."
        )
    for row in np.flatnonzero(growth.n_readings < FEWEST_READINGS):
        raise InputError(
            f"Row {row} of resource has {growth.n_readings[row]} readings, and a fit needs "
            f"{FEWEST_READINGS}. Leave that replicate out."
        )
    for row in np.flatnonzero(growth.start().resource <= 0):
        raise InputError(f"Row {row} of resource starts at zero or less. Leave that replicate out.")
    return Series(growth, inhibited)


def as_matrix(values: Any, name: str) -> np.ndarray:
    """A two-dimensional array of floats. One dimension means one replicate."""
    try:
        matrix = np.array(values, dtype=float, ndmin=2, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} must be numbers in rows of one length ({error}). Pad short series with NaN."
        ) from None
    if matrix.ndim != 2:
        raise InputError(f"{name} has shape {matrix.shape}. Give it one row for each replicate.")
    if np.isinf(matrix).any():
        raise InputError(f"{name} holds an infinite value. Correct it.")
    return matrix


def _as_arm(time: Any, resource: Any, prefix: str) -> Arm:
    time, resource = as_matrix(time, f"{prefix}time"), as_matrix(resource, f"{prefix}resource")
    if time.shape not in (resource.shape, (1, resource.shape[1])):
        raise InputError(
            f"{prefix}time has shape {time.shape}, but {prefix}resource has {resource.shape}. "
            "Give a time for each reading."
        )
    if (time < 0).any():
        raise InputError(f"{prefix}time has negative values. Count from the initial biomasses.")
    missing = np.isnan(time) | np.isnan(resource)
    return Arm(np.where(missing, np.nan, time), np.where(missing, np.nan, resource))
