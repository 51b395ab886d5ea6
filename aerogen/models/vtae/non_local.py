"""Non-local filtering (Wang et al. 2018): each cell of a feature map gathers from all the others."""

import math

from torch import Tensor, nn


class NonLocalBlock(nn.Module):
    """Residual self-attention over (b, cells, channels), which starts as the identity."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.project = nn.Linear(channels, 3 * (channels // 2), bias=False)
        self.restore = nn.Linear(channels // 2, channels, bias=False)
        nn.init.zeros_(self.restore.weight)

    def forward(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        """The filtered cells, and the mean nats by which attention's entropy falls short of the greatest."""
        queries, keys, values = self.project(cells).chunk(3, dim=2)
        log_attention = (queries / math.sqrt(keys.shape[2]) @ keys.mT).log_softmax(dim=2)
        attention = log_attention.exp()
        shortfall = math.log(cells.shape[1]) + (attention * log_attention).sum(dim=2).mean()
        return cells + self.restore(attention @ values), shortfall
