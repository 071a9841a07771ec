"""Ridge systems for many penalties, at a third of the cost of an eigendecomposition."""

import numpy as np
from scipy.linalg import lapack


class Tridiagonal:
    """A positive semidefinite matrix as ``Q @ T @ Q.T``: Q is orthogonal and T is tridiagonal."""

    def __init__(self, matrix: np.ndarray) -> None:
        reduce, room = lapack.get_lapack_funcs(("sytrd", "sytrd_lwork"), (matrix,))
        packed, diagonal, beside, self._factors, _ = reduce(
            matrix, lower=True, lwork=int(room(len(matrix), lower=True)[0])
        )
        self._reflectors = np.asfortranarray(packed[1:, :-1])
        self._diagonal, self._beside = diagonal.astype(float), beside.astype(float)

    def turned(self, columns: np.ndarray, *, back: bool = False) -> np.ndarray:
        """``Q.T @ columns``, or with `back` ``Q @ columns``."""
        columns = columns.astype(self._reflectors.dtype)
        if len(columns) > 1:
            multiply = lapack.get_lapack_funcs("ormqr", (self._reflectors,))
            arguments = self._reflectors, self._factors, columns[1:], columns.shape[1]
            columns[1:] = multiply("L", "N" if back else "T", *arguments)[0]
        return columns

    def solve(self, penalty: float, columns: np.ndarray) -> tuple[np.ndarray, float]:
        """The inverse of ``T + penalty * I`` times `columns`, and the former's log determinant.

        That is infinite if the penalty is too small to make up for the matrix's rounding.
        """
        # SciPy wants one element beside the diagonal even where there is none.
        beside = self._beside if len(self._beside) else np.zeros(1)
        pivots, _, solution, failed = lapack.dptsv(self._diagonal + penalty, beside, columns)
        return solution, np.inf if failed else float(np.log(pivots).sum())
