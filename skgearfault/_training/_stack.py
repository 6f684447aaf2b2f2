"""Several networks of one depth and unequal widths, as one batched network.

These networks are so small that dispatch, not arithmetic, sets the pace. So the gradient is
written out, all weights live in one tensor, and the masks for the widths cost no operation:
they are part of the weights. Unit 0 of every layer is held at 1 and carries the next layer's
bias. The units past a network's own width are held at 0. The weights of both kinds never move.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from skgearfault._training._net import to_array, to_tensor

LANE = 8  # widths are padded to a multiple of this
# The arguments at which each activation gives exactly 0 and 1, in float32.
HELD = {"logistic": (-200, 200), "tanh": (0, 200), "relu": (0, 1), "linear": (0, 1)}


def padded(width: int) -> int:
    """Columns for this many units and the constant one."""
    return (width // LANE + 1) * LANE


class Space(NamedTuple):
    """Where a layer's results go, for batches of one size."""

    output: Tensor
    transposed: Tensor
    upstream: Tensor


class Batch(NamedTuple):
    """Rows for one step. ``targets`` holds each row's weight in its class's column, and has no
    columns where there is no head. ``weights`` is None where all rows count alike."""

    noisy: Tensor
    clean: Tensor
    targets: Tensor
    weights: Tensor | None


class Stack(nn.Module):
    """Batched layers, and optionally a softmax head on the middle one.

    Each network is given as its layers of shape (outputs, inputs + 1), the bias last.
    Activations are (n_networks, n_rows, padded width).
    """

    def __init__(
        self,
        networks: Sequence[Sequence[np.ndarray]],
        activation: str,
        linear_output: bool,
        n_classes: int,
        device: torch.device,
    ) -> None:
        super().__init__()
        self.activation, self.linear_output = activation, linear_output
        self.kinds = [activation] * len(networks[0])
        if linear_output:
            self.kinds[-1] = "linear"
        self.widths = np.array([[net[0].shape[1] - 1, *map(len, net)] for net in networks])
        sizes = [padded(width) for width in self.widths.max(axis=0).tolist()]
        self.depth = len(sizes) // 2
        self.shapes = [*pairwise(sizes), (sizes[self.depth], n_classes)]
        flat = torch.from_numpy(np.zeros((len(networks), sum(map(math.prod, self.shapes))), "f"))
        for k, block in enumerate(self.unflatten(flat)[:-1]):
            block[:, 0], block[:, 0, 0] = HELD[self.kinds[k]]
            for own, network in zip(block.numpy(), networks, strict=True):
                n_outputs, n_inputs = network[k].shape
                own[:n_inputs, 1 : n_outputs + 1] = np.roll(network[k].T, 1, axis=0)
        self.flat = nn.Parameter(flat.to(device), requires_grad=False)
        self.flat.grad = torch.zeros_like(self.flat)
        *self.layers, self.head = self.unflatten(self.flat.data)
        *self.gradients, self.head_gradient = self.unflatten(self.flat.grad)
        self.transposed = [layer.mT for layer in self.layers]
        self.zero, self.one, self.minus_one = self.flat.new_tensor([0, 1, -1])
        self.spaces: dict[int, list[Space]] = {}

    def unflatten(self, flat: Tensor) -> list[Tensor]:
        """Views of each layer and then of the head, as (n_networks, inputs, outputs)."""
        parts = flat.split([math.prod(shape) for shape in self.shapes], dim=1)
        return [p.view(len(flat), *shape) for p, shape in zip(parts, self.shapes, strict=True)]

    def networks(self) -> list[list[np.ndarray]]:
        """The layers as they were given, with their present weights."""
        blocks = [to_array(layer) for layer in self.layers]
        return [
            [
                np.roll(block[k, : widths[j] + 1, 1 : widths[j + 1] + 1].T, -1, axis=1)
                for j, block in enumerate(blocks)
            ]
            for k, widths in enumerate(self.widths)
        ]

    def lay_out(self, X: np.ndarray) -> Tensor:
        """Rows of shape (n_rows, n_inputs) as every network's input."""
        rows = np.pad(X, [(0, 0), (1, self.shapes[0][0] - X.shape[1] - 1)])
        rows[:, 0] = 1
        return to_tensor(rows, self.flat.device).repeat(len(self.flat), 1, 1)

    def mask(self, level: int) -> Tensor:
        """1 for a network's own units, as (n_networks, 1, padded width). Level 0 is the input."""
        columns = np.arange(padded(self.widths[:, level].max()))
        own = (columns > 0) & (columns <= self.widths[:, level, None, None])
        return to_tensor(own, self.flat.device)

    def movable(self) -> Tensor:
        """1 for each weight that may be learned, and otherwise 0, shaped as ``flat``."""
        movable = torch.ones_like(self.flat)
        for k, layer in enumerate(self.unflatten(movable)[:-1]):
            layer *= self.mask(k + 1)
        return movable

    def forward(self, X: Tensor) -> list[Space]:
        """Each layer's results, until the next batch of this size overwrites them."""
        if (n_rows := X.shape[1]) not in self.spaces:
            outputs = [X.new_empty(len(X), n_rows, layer.shape[2]) for layer in self.layers]
            self.spaces[n_rows] = [Space(y, y.mT, torch.empty_like(y)) for y in outputs]
        for layer, kind, (y, _, _) in zip(
            self.layers, self.kinds, self.spaces[n_rows], strict=True
        ):
            if kind == "tanh":  # as 2 sigmoid(2x) - 1, which is several times faster
                y.baddbmm_(X, layer, beta=0, alpha=2).sigmoid_()
                torch.add(self.minus_one, y, alpha=2, out=y)
            else:
                torch.bmm(X, layer, out=y)
            if kind == "logistic":
                y.sigmoid_()
            elif kind == "relu":
                y.relu_()
            X = y
        return self.spaces[n_rows]

    def compare(self, batch: Batch, learn: bool) -> None:
        """Leave the errors in ``clean`` and the terms of the log-likelihood in ``targets``.

        With ``learn``, also store the gradient of their `mean_loss`.
        """
        noisy, errors, targets, weights = batch
        spaces, share = self.forward(noisy), 1 / noisy.shape[1]
        torch.sub(spaces[-1].output, errors, out=errors)
        code, surplus = spaces[self.depth - 1], None
        if targets.shape[2]:
            log_chances = torch.bmm(code.output, self.head).log_softmax(2)
            surplus = log_chances.exp().mul_(targets.sum(2, keepdim=True)).sub_(targets)
            targets.mul_(log_chances)
        if not learn:
            return
        pull = errors if weights is None else torch.mul(errors, weights, out=spaces[-1].upstream)
        for k in reversed(range(len(spaces))):
            space = spaces[k]
            if space is code and surplus is not None:
                self.head_gradient.baddbmm_(code.transposed, surplus, beta=0, alpha=share)
                pull.baddbmm_(surplus, self.head.mT)
            delta = self._times_slope(self.kinds[k], space.output, pull)
            inputs = spaces[k - 1].transposed if k else noisy.mT
            self.gradients[k].baddbmm_(inputs, delta, beta=0, alpha=share)
            if k:
                pull = torch.bmm(delta, self.transposed[k], out=spaces[k - 1].upstream)

    def _times_slope(self, kind: str, output: Tensor, pull: Tensor) -> Tensor:
        """``pull`` times the activation's slope, in place of the output, which has served."""
        if kind == "linear":
            return pull
        if kind == "relu":
            return output.sign_().mul_(pull)
        first = self.one if kind == "tanh" else output
        return torch.addcmul(first, output, output, value=-1, out=output).mul_(pull)


def mean_loss(batch: Batch) -> list[float]:
    """Each network's ``|y - x|² / 2`` plus cross-entropy, from what `Stack.compare` left."""
    _, errors, log_likelihoods, weights = batch
    doubled = torch.linalg.vector_norm(errors, dim=2).square_()
    if weights is not None:
        doubled.mul_(weights[..., 0])
    if log_likelihoods.shape[2]:
        doubled.sub_(log_likelihoods.sum(2), alpha=2)
    return [total / (2 * errors.shape[1]) for total in doubled.sum(1).tolist()]
