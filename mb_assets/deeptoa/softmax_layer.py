"""The trained half of the default architecture."""

from collections.abc import Iterator
from typing import Any

import torch
from scipy import sparse
from torch import nn

from mb_assets.deeptoa.training import Network


def _times(rows: sparse.csr_array, matrix: torch.Tensor) -> torch.Tensor:
    indices, offsets, data = (
        torch.from_numpy(part).to(matrix.device) for part in (rows.indices, rows.indptr, rows.data)
    )
    return nn.functional.embedding_bag(
        indices, matrix, offsets, mode="sum", per_sample_weights=data, include_last_offset=True
    )


class SparseProduct(torch.autograd.Function):
    """``batch @ weight``. torch's own sparse gradients sort the batch, which takes far longer."""

    @staticmethod
    def forward(context: Any, batch: sparse.csr_array, weight: torch.Tensor) -> torch.Tensor:
        context.batch = batch
        return _times(batch, weight.detach())

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[None, torch.Tensor]:
        return None, _times(context.batch.T.tocsr(), gradients[0].contiguous())


class SoftmaxLayer(Network):
    """One linear layer on ``(x - mean) / spread``, which it never forms, so that x stays sparse."""

    mean: torch.Tensor

    def __init__(self, mean: torch.Tensor, spread: float, n_classes: int) -> None:
        super().__init__()
        self.register_buffer("mean", mean)
        self.spread = spread
        self.weight = nn.Parameter(torch.zeros(len(mean), n_classes))
        self.bias = nn.Parameter(torch.zeros(n_classes))

    def folded(self) -> tuple[torch.Tensor, torch.Tensor]:
        """The weights and bias that act on x as it comes."""
        weight = self.weight / self.spread
        return weight, self.bias - self.mean @ weight

    def on_sparse(self, batch: sparse.csr_array) -> torch.Tensor:
        weight, bias = self.folded()
        return SparseProduct.apply(batch, weight) + bias

    def penalised(self) -> Iterator[nn.Parameter]:
        yield self.weight
