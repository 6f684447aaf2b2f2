"""One stage of training: a batch of networks learns to undo corruption, in skorch's loop."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from skorch.callbacks import Callback, EarlyStopping, ParamMapper
from torch import Tensor, nn

from skgearfault._training._descent import Descent
from skgearfault._training._net import LeanNet, graph_turn, replayed, to_tensor
from skgearfault._training._stack import LANE, Batch, Stack, mean_loss
from skgearfault._training._strides import measure_strides

STRIDE_ROWS = 64


class Member(NamedTuple):
    """The settings in which the networks of a batch may differ; see ``SDAETransformer``."""

    sizes: tuple[int, ...]
    noise_level: float
    learning_rate: float
    max_epochs: int
    label_weight: float


@dataclass(frozen=True)
class Settings:
    """The settings that they share."""

    activation: str
    linear_output: bool
    corruption: str
    optimizer: str
    batch_size: int
    pretrain: bool
    fine_tune: bool
    callbacks: Sequence[Any]
    device: str

    @property
    def even_steps(self) -> bool:
        """Whether all weights move at one rate: in plain descent that a bounded output tames."""
        return self.optimizer == "sgd" and not self.linear_output


class Supervision(NamedTuple):
    """What goes with each row. ``targets`` has a column for each class, if labels are used."""

    targets: np.ndarray
    weights: np.ndarray
    held: np.ndarray


class Feed:
    """Rows in shuffled, corrupted batches, all in buffers that keep their place in memory.

    `draw` alone is random, and what it gives a network does not depend on the others.
    """

    def __init__(
        self, rows: Tensor, targets: Tensor, weights: np.ndarray, levels: Tensor, settings: Settings
    ) -> None:
        self.rows, self.targets, self.levels, self.settings = rows, targets, levels, settings
        self.weights = to_tensor(weights[None, :, None], rows.device) if np.ptp(weights) else None
        # Masking puts the mean in an element's place. Zero, which only tanh has near the mean,
        # would add more variance than most columns have.
        self.blank = None if settings.activation == "tanh" else rows.mean(1, keepdim=True)
        self.hit, self.salted = (2**16 * share * levels - 2**15 for share in (1, 0.5))
        self.order = torch.arange(rows.shape[1], device=rows.device)
        self.noise = torch.zeros_like(rows[0])
        # Lane by lane: more padding then adds columns without changing the first ones.
        self.lanes = self.noise.view(len(self.order), -1, LANE).transpose(0, 1)
        noisy, clean, labels = map(torch.empty_like, (rows, rows, targets))
        shuffled = None if self.weights is None else torch.empty_like(self.weights)
        self.whole = Batch(noisy, clean, labels, shuffled)
        starts = range(0, len(self.order), settings.batch_size)
        self.batches = [_cut(self.whole, start, settings.batch_size) for start in starts]

    def __len__(self) -> int:
        return len(self.order)

    def draw(self, seed: Sequence[int]) -> None:
        """Choose a new order and new noise, with NumPy, so that every device gets the same."""
        rng = np.random.default_rng(seed)
        self.order.copy_(torch.from_numpy(rng.permutation(len(self))))
        if self.settings.corruption == "gaussian":
            values = rng.standard_normal(self.noise.numel(), np.float32)
        else:  # 16 bits decide an element's fate, and come four to a draw
            values = rng.bit_generator.random_raw(self.noise.numel() // 4).view(np.int16)
        self.lanes.copy_(torch.from_numpy(values.reshape(self.lanes.shape)))

    def fill(self) -> None:
        """Shuffle and corrupt the rows as drawn. A column whose level is 0 stays as it is."""
        noisy, clean, labels, weights = self.whole
        torch.index_select(self.rows, 1, self.order, out=clean)
        torch.index_select(self.targets, 1, self.order, out=labels)
        if self.weights is not None:
            torch.index_select(self.weights, 1, self.order, out=weights)
        if self.settings.corruption == "gaussian":
            torch.addcmul(clean, self.noise, self.levels, out=noisy)
            return
        kept = torch.ge(self.noise, self.hit, out=noisy)
        if self.settings.corruption == "salt_and_pepper":
            kept.mul_(clean)
            if self.settings.activation == "tanh":
                noisy.masked_fill_(self.noise < self.hit, -1)
            noisy.masked_fill_(self.noise < self.salted, 1)
        elif self.blank is None:
            kept.mul_(clean)
        else:
            torch.lerp(self.blank, clean, kept, out=noisy)


def _cut(whole: Batch, start: int, size: int) -> Batch:
    parts: Any = (None if part is None else part[:, start : start + size] for part in whole)
    return Batch(*parts)


class DenoisingNet(LeanNet):
    """skorch's loop over a `Stack`. Without callbacks, an epoch is one call, or one CUDA graph."""

    def __init__(
        self,
        stack: Stack,
        members: Sequence[Member],
        settings: Settings,
        feeds: tuple[Feed, Feed | None],
        seed: int,
    ) -> None:
        adam, n_batches = settings.optimizer == "adam", len(feeds[0].batches)
        sample = feeds[0].rows[:, :: max(1, len(feeds[0]) // STRIDE_ROWS)]
        strides = None if settings.even_steps else measure_strides(stack, sample, adam)
        super().__init__(
            stack,
            criterion=nn.MSELoss,
            optimizer=partial(Descent, adam=adam, n_batches=n_batches, strides=strides),
            lr=members[0].learning_rate,
            max_epochs=max(member.max_epochs for member in members),
            batch_size=settings.batch_size,
            callbacks=[fresh(callback) for callback in settings.callbacks],
            device=stack.flat.device,
        )
        self.members, self.feeds, self.seed = members, feeds, seed

    def get_split_datasets(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        return self.feeds

    def on_train_begin(self, net: Any, **kwargs: Any) -> None:
        self.losses_: list[list[float]] = []
        self.lowest_: dict[str, float] = {}
        self.epoch_ = replayed(
            partial(_whole_epoch, self.module_, self.optimizer_, self.feeds[0]), self.device
        )
        if self.feeds[1] is not None:  # the same noise in every epoch, so that losses compare
            self.feeds[1].draw([self.seed, 0])

    def run_single_epoch(self, iterator: Any, training: bool, prefix: str, **kwargs: Any) -> None:
        if iterator is None:
            return
        if training:
            epoch = len(self.history)
            iterator.draw([self.seed, epoch])
            paces = [m.learning_rate / self.lr * (epoch <= m.max_epochs) for m in self.members]
            self.optimizer_.paces[:] = paces
        if training and not self.callbacks_:
            self.optimizer_.plan(len(iterator.batches))
            self.epoch_()
        else:
            self._batch_by_batch(iterator, training, prefix)
        losses = mean_loss(iterator.whole)
        self.history.record(f"{prefix}_loss", losses[0])
        if self.callbacks_:  # what Checkpoint and PrintLog look for
            best = losses[0] < self.lowest_.get(prefix, np.inf)
            self.history.record(f"{prefix}_loss_best", best)
            if best:
                self.lowest_[prefix] = losses[0]
        if training:
            self.losses_.append(losses)

    def _batch_by_batch(self, feed: Feed, training: bool, prefix: str) -> None:
        """The same epoch, with the events and the history that callbacks expect."""
        feed.fill()
        for batch in feed.batches:
            self.notify("on_batch_begin", batch=batch, training=training)
            self.module_.compare(batch, learn=training)
            if training:
                weights = list(self.module_.named_parameters())
                self.notify("on_grad_computed", named_parameters=weights, batch=batch)
                self.optimizer_.step()
            loss = mean_loss(batch)[0]
            self.history.record_batch(f"{prefix}_loss", loss)
            self.history.record_batch(f"{prefix}_batch_size", batch.noisy.shape[1])
            self.notify("on_batch_end", batch=batch, training=training, loss=torch.tensor(loss))
        self.history.record(f"{prefix}_batch_count", len(feed.batches))


def _whole_epoch(stack: Stack, descent: Descent, feed: Feed) -> None:
    """Tensor operations alone, none of which waits for a value."""
    feed.fill()
    for step, batch in enumerate(feed.batches):
        stack.compare(batch, learn=True)
        descent.move(step)


def fresh(item: Any) -> Callback:
    """A copy to train with, so that no torch object stays behind in the estimator's parameters.

    As in skorch, an item is a callback, its class, or a pair of a name and either.
    """
    callback = item[-1] if isinstance(item, tuple | list) else item
    callback = callback() if isinstance(callback, type) else copy(callback)
    if not isinstance(callback, Callback):
        raise ValueError(f"callbacks must hold skorch callbacks, got {item!r}.")
    if isinstance(callback, ParamMapper):
        raise ValueError(
            f"{type(callback).__name__} is not supported: it picks layers by name, and here all "
            "layers are one tensor. To leave trained layers as they are, use fine_tune=False."
        )
    return callback


def stop_early(patience: int, tol: float) -> EarlyStopping:
    """The callback behind ``early_stopping=True``."""
    return EarlyStopping(patience=patience, threshold=tol, load_best=True, sink=lambda text: None)


def train_stage(
    stack: Stack,
    rows: Tensor,
    supervision: Supervision,
    members: Sequence[Member],
    settings: Settings,
    seed: int,
) -> list[np.ndarray]:
    """Train the stack in place on the rows that are not ``held``; return each network's losses."""
    targets, weights, held = supervision
    noise, weight = np.array([(m.noise_level, m.label_weight) for m in members]).T[..., None, None]
    levels = to_tensor(noise, rows.device) * stack.mask(0)
    weighted = to_tensor(weight * targets, rows.device)

    def feed(chosen: np.ndarray) -> Feed:
        index = slice(None) if chosen.all() else torch.from_numpy(np.flatnonzero(chosen))
        return Feed(rows[:, index], weighted[:, index], weights[chosen], levels, settings)

    feeds = feed(~held), feed(held) if held.any() else None
    with graph_turn(rows.device):
        net = DenoisingNet(stack, members, settings, feeds, seed)
        try:
            net.train(rows)
        finally:
            net.__dict__.pop("epoch_", None)
    curves = np.array(net.losses_).T
    return [curve[: member.max_epochs] for curve, member in zip(curves, members, strict=True)]
