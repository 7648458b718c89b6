"""Heads turn a post's token states into one vector.

Each takes `states` (posts, tokens, width) and `mask` (posts, tokens). Padding comes last, is
False in the mask and is zero in the states. No head's output may depend on how much there is.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from .settings import Channel


class Head(nn.Module):
    """A layer that turns token states into one vector of `width` numbers."""

    width: int


class SummaryToken(Head):
    """A head that takes the token that stands for the post: the first, or XLNet's last."""

    def __init__(self, width: int, last: bool) -> None:
        super().__init__()
        self.width, self.last = width, last

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return states[torch.arange(states.shape[0]), mask.sum(1) - 1] if self.last else states[:, 0]


class Mean(Head):
    """A head that takes the mean of the tokens' states."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return _mean(states, mask)


class Convolutions(nn.Module):
    """A layer of ReLU features of the window that starts at each token, for each width."""

    def __init__(self, width: int, filters: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.widths, self.width = widths, filters * len(widths)
        self.layers = nn.ModuleList(nn.Conv1d(width, filters, size) for size in widths)

    def forward(self, states: Tensor) -> Tensor:
        columns = states.transpose(1, 2)
        maps = [
            layer(functional.pad(columns, (0, size - 1)))
            for layer, size in zip(self.layers, self.widths, strict=True)
        ]
        return torch.cat(maps, dim=1).relu().transpose(1, 2)


class Cnn(Head):
    """A head of convolution and pooling over the post (Kim 2014)."""

    def __init__(self, width: int, channel: Channel) -> None:
        super().__init__()
        self.convolutions = Convolutions(width, channel.filters, channel.widths)
        self.width, self.pooling = self.convolutions.width, channel.pooling

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        features = self.convolutions(states)
        if self.pooling == "mean":
            return _mean(features, mask)
        return features.masked_fill(~mask[..., None], -torch.inf).max(dim=1).values


class Capsules(Head):
    """Capsules with dynamic routing (Sabour, Frosst and Hinton 2017), flattened.

    The lower capsules are the primary ones of a convolution, or else the token states
    themselves. Their matrices are shared across positions, so a post can have any length.
    """

    KINDS, PRIMARY_SIZE = 8, 8

    def __init__(self, width: int, channel: Channel) -> None:
        super().__init__()
        self.width, self.routings = channel.capsules * channel.capsule_size, channel.routings
        self.primary = None
        kinds, size = 1, width
        if channel.primary:
            kinds, size = self.KINDS, self.PRIMARY_SIZE
            convolutions = Convolutions(width, channel.filters, channel.widths)
            self.primary = nn.Sequential(convolutions, nn.Linear(convolutions.width, kinds * size))
        shape = (kinds, size, channel.capsules, channel.capsule_size)
        self.matrices = nn.Parameter(torch.randn(shape) * (size * channel.capsule_size) ** -0.5)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        if self.primary is None:
            lower = states[:, :, None]
        else:
            lower = squash(self.primary(states).unflatten(2, self.matrices.shape[:2]))
        # A zero vote adds nothing to any sum, whatever its coupling.
        lower = lower * mask[:, :, None, None]
        votes = torch.einsum("btki,kijo->bjtko", lower, self.matrices).flatten(2, 3)
        return route(votes, self.routings).flatten(1)


class BiGru(Head):
    """A bidirectional GRU. It gives its two final states or, with attention, a weighted sum."""

    def __init__(self, width: int, channel: Channel) -> None:
        super().__init__()
        self.width = 2 * channel.hidden
        self.gru = nn.GRU(width, channel.hidden, batch_first=True, bidirectional=True)
        self.query = None
        if channel.attention:
            self.query = nn.Parameter(torch.randn(self.width) * self.width**-0.5)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        hidden, finals = self.recur(states, mask.sum(1))
        if self.query is None:
            return finals.transpose(0, 1).flatten(1)
        return attend(hidden, self.query, mask)

    def recur(self, states: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Each token's hidden state, and each direction's final one."""
        # Packing makes the backward direction start at the last word, not in the padding.
        packed = pack_padded_sequence(states, lengths.cpu(), batch_first=True, enforce_sorted=False)
        outputs, finals = self.gru(packed)
        hidden, _ = pad_packed_sequence(outputs, batch_first=True, total_length=states.shape[1])
        return hidden, finals


def squash(vectors: Tensor) -> Tensor:
    """Keep each vector's direction, and change its length n to n² / (1 + n²)."""
    length = torch.linalg.vector_norm(vectors, dim=-1, keepdim=True)
    return vectors * length / (1 + length**2)


def route(votes: Tensor, passes: int) -> Tensor:
    """The upper capsules that `votes` (posts, upper, lower, size) agree on.

    Each lower capsule divides itself among the upper ones, by a softmax over how well its
    votes have agreed with them in the passes so far.
    """
    agreement = votes.new_zeros(votes.shape[:3])

    def upper() -> Tensor:
        return squash(torch.einsum("bjl,bjlo->bjo", agreement.softmax(dim=1), votes))

    for _ in range(passes - 1):
        agreement = agreement + torch.einsum("bjo,bjlo->bjl", upper(), votes)
    return upper()


def attend(states: Tensor, query: Tensor, mask: Tensor) -> Tensor:
    """The sum of the states h, weighted by softmax(query · h) (Maity et al. 2023, eq. 6 and 7)."""
    weights = (states @ query).masked_fill(~mask, -torch.inf).softmax(dim=1)
    return (weights[..., None] * states).sum(dim=1)


def make_head(channel: Channel, width: int, *, summary_is_last: bool = False) -> Head:
    if channel.head == "first":
        return SummaryToken(width, summary_is_last)
    if channel.head == "mean":
        return Mean(width)
    return {"cnn": Cnn, "capsules": Capsules, "gru": BiGru}[channel.head](width, channel)


def _mean(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
