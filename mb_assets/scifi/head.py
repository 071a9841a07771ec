"""The fitted map from group sums and covariates to the function. It needs only NumPy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mb_assets.scifi.scaling import Scale
from mb_assets.softmax import softmax

# The logarithm is taken of a sum plus this share of its mean.
LOG_OFFSET = 0.1
STRAIGHT_FORMS = ("line", "ratio")
_ROWS_AT_ONCE = 8192


def _gelu(x: np.ndarray) -> np.ndarray:
    from scipy.special import ndtr

    return x * ndtr(x)


def _squareplus(x: np.ndarray) -> np.ndarray:
    """A smooth hinge (Barron 2021): (x + sqrt(x² + 0.1)) / 2, in one new array."""
    values = x * x
    values += 0.1
    np.sqrt(values, out=values)
    values += x
    values *= 0.5
    return values


ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "squareplus": _squareplus,
    # Models of format 1 have these.
    "relu": lambda x: np.maximum(x, 0),
    "gelu": _gelu,
}


@dataclass(frozen=True)
class Head:
    """A straight line plus the outputs of any networks, averaged over the networks.

    Inputs and outputs are clipped to their training range, because nothing is known beyond it.
    """

    form: str
    """"constant", "line", "ratio", "curve" or "network"."""
    log_offsets: np.ndarray
    """(groups,) Added to the sums before the logarithm. Empty when sums enter as they are,
    and NaN for one that does so among others that do not."""
    input_scale: Scale
    input_range: np.ndarray
    """(2, inputs) Standardised."""
    line: np.ndarray
    """(outputs, inputs + 1) Slopes on the standardised inputs, and last the intercept."""
    weights: list[np.ndarray]
    """(networks, out, in) for each layer, if there are any."""
    activation: str
    categorical: bool
    target_scale: Scale
    target_range: np.ndarray
    """(2, outputs) Standardised."""

    def predict(self, sums: np.ndarray, covariates: np.ndarray) -> np.ndarray:
        """(samples, outputs) The function, or each class's probability."""
        raw = np.hstack([logged(sums, self.log_offsets) if self.takes_logs else sums, covariates])
        inputs = with_constant(np.clip(self.input_scale.apply(raw), *self.input_range))
        parts = np.split(inputs, range(_ROWS_AT_ONCE, len(inputs), _ROWS_AT_ONCE))
        mean = np.vstack([self._outputs(part) for part in parts])
        if self.categorical:
            return mean
        return (
            np.clip(mean, *self.target_range) * self.target_scale.spread + self.target_scale.center
        )

    @property
    def takes_logs(self) -> bool:
        return len(self.log_offsets) > 0

    def _outputs(self, inputs: np.ndarray) -> np.ndarray:
        outputs = (inputs @ self.line.T)[None]
        if self.weights:
            units = inputs @ self.weights[0].mT
            for layer in self.weights[1:]:
                units = ACTIVATIONS[self.activation](units) @ layer.mT
            outputs = outputs + units
        return (softmax(outputs) if self.categorical else outputs).mean(axis=0)


def logged(sums: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The logarithm of each sum plus its offset or, where that is NaN, the sum itself."""
    return np.where(np.isnan(offsets), sums, np.log(sums + offsets))


def with_constant(inputs: np.ndarray) -> np.ndarray:
    """Append the column of ones that stands in for biases."""
    return np.concatenate([inputs, np.ones((*inputs.shape[:-1], 1), inputs.dtype)], axis=-1)
