"""Training a chain of sigmoid layers to undo corruption.

These networks are so small that dispatch, not arithmetic, sets the pace. So the gradient is
written out, all weights live in one tensor, and every step writes into buffers made once.
Activations are stored as (units + 1, batch) with a last row of ones, which carries the bias.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from skgearfault._training._net import LeanNet, resolve_device, to_array, to_tensor

BETAS, EPSILON = (0.9, 0.999), 1e-8
_sigmoid_backward = torch.ops.aten.sigmoid_backward.grad_input


@dataclass(frozen=True)
class Settings:
    """How one stage is trained; see ``SDAETransformer``."""

    corruption: str
    noise_level: float
    optimizer: str
    learning_rate: float
    max_epochs: int
    batch_size: int
    n_iter_no_change: int | None
    tol: float
    device: str


class Chain(nn.Module):
    """Sigmoid layers, each of shape (outputs, inputs + 1), as views of one parameter."""

    def __init__(self, layers: list[np.ndarray], device: torch.device) -> None:
        super().__init__()
        self.shapes = [layer.shape for layer in layers]
        flat = to_tensor(np.concatenate([layer.ravel() for layer in layers]), device)
        self.flat = nn.Parameter(flat, requires_grad=False)

    def unflatten(self, flat: Tensor) -> list[Tensor]:
        parts = flat.split([math.prod(shape) for shape in self.shapes])
        return [part.view(shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def forward(self, X: Tensor) -> Tensor:
        for layer in self.unflatten(self.flat):
            X = torch.addmm(layer[:, -1], X, layer[:, :-1].T).sigmoid_()
        return X


class Backprop:
    """The gradient of the summed ``|y - x|² / 2`` of a batch of one size."""

    def __init__(self, chain: Chain, gradient: Tensor, n_rows: int) -> None:
        self.layers, self.gradients = chain.unflatten(chain.flat.data), chain.unflatten(gradient)
        self.padded = [gradient.new_ones(len(layer) + 1, n_rows) for layer in self.layers]
        self.outputs = [padded[:-1] for padded in self.padded]
        self.deltas = [torch.empty_like(output) for output in self.outputs]
        self.padded_t = [padded.T for padded in self.padded]
        self.backward = [layer[:, :-1].T for layer in self.layers]

    def run(self, noisy: Tensor, error: Tensor) -> None:
        """``noisy`` is (n_rows, inputs + 1). ``error`` enters as the clean rows, transposed."""
        below = noisy.T
        for layer, output, padded in zip(self.layers, self.outputs, self.padded, strict=True):
            torch.mm(layer, below, out=output).sigmoid_()
            below = padded
        upstream = torch.sub(output, error, out=error)
        for k in range(len(self.layers) - 1, -1, -1):
            delta = _sigmoid_backward(upstream, self.outputs[k], grad_input=self.deltas[k])
            torch.mm(delta, self.padded_t[k - 1] if k else noisy, out=self.gradients[k])
            if k:
                upstream = torch.mm(self.backward[k], delta, out=self.deltas[k - 1])


class Descent:
    """Adam or plain descent on one tensor. ``torch.optim`` costs more per step than the step."""

    def __init__(self, groups: list[dict[str, Any]], lr: float, adam: bool) -> None:
        self.weights = groups[0]["params"][0].data
        self.lr, self.adam = lr, adam
        self.gradient, self.mean, self.square = (torch.zeros_like(self.weights) for _ in range(3))
        self.n_steps, self.n_rows = self.weights.new_zeros(()), {}  # type: ignore[var-annotated]

    def step(self, n_rows: int) -> None:
        """Move along ``gradient``, which is summed over ``n_rows``."""
        if not self.adam:
            self.weights.add_(self.gradient, alpha=-self.lr / n_rows)
            return
        if n_rows not in self.n_rows:
            self.n_rows[n_rows] = self.weights.new_tensor(float(n_rows))
        torch._fused_adam_(  # the kernel behind torch.optim.Adam(fused=True)
            [self.weights], [self.gradient], [self.mean], [self.square], [], [self.n_steps.add_(1)],
            lr=self.lr, beta1=BETAS[0], beta2=BETAS[1], weight_decay=0.0, eps=EPSILON,
            amsgrad=False, maximize=False, grad_scale=self.n_rows[n_rows],
        )  # fmt: skip


class _Converged(Exception):
    pass


class DenoisingNet(LeanNet):
    """skorch's loop, with an epoch that draws its noise at once and steps in closed form."""

    def __init__(self, chain: Chain, settings: Settings, held_out: Tensor, **kwargs: Any) -> None:
        super().__init__(
            chain,
            criterion=nn.MSELoss,
            optimizer=partial(Descent, adam=settings.optimizer == "adam"),
            lr=settings.learning_rate,
            max_epochs=settings.max_epochs,
            batch_size=settings.batch_size,
            **kwargs,
        )
        self.settings, self.held_out = settings, held_out

    def corrupt(self, X: Tensor) -> Tensor:
        """Corrupt in place, each element on its own."""
        kind, level = self.settings.corruption, self.settings.noise_level
        if level == 0:
            return X
        if X.device.type != "cpu":
            generator = torch.Generator(X.device).manual_seed(int(self.rng.integers(2**63)))
            draw = torch.randn if kind == "gaussian" else torch.rand
            noise = draw(X.shape, generator=generator, device=X.device)
        else:  # NumPy draws several times faster than torch does on the CPU
            sample = self.rng.standard_normal if kind == "gaussian" else self.rng.random
            noise = torch.from_numpy(sample(tuple(X.shape), dtype=np.float32))
        if kind == "gaussian":
            return X.add_(noise, alpha=level)
        salt = noise < level / 2 if kind == "salt_and_pepper" else None
        X.mul_(noise.ge_(level))
        return X if salt is None else X.add_(salt)

    def on_train_begin(self, net: Any, X: Tensor, **kwargs: Any) -> None:
        """Lay out an epoch's buffers, and each batch's views of them."""
        n_rows, width = X.shape
        size = min(self.batch_size, n_rows)
        self.noisy_, self.errors_ = X.new_ones(n_rows, width + 1), X.new_empty(n_rows * width)
        self.clean_ = torch.empty_like(X)
        sizes = {size, n_rows % size or size}
        passes = {n: Backprop(self.module_, self.optimizer_.gradient, n) for n in sizes}
        views = zip(self.noisy_.split(size), self.errors_.split(size * width), strict=True)
        self.batches_ = [(passes[len(x)], x, e.view(width, -1), len(x)) for x, e in views]
        self.noisy_held_out_ = self.corrupt(self.held_out.clone())
        self.best_loss_, self.best_epoch_, self.best_weights_ = math.inf, 0, self.module_.flat.data

    def run_single_epoch(self, iterator: Any, training: bool, *args: Any, **kwargs: Any) -> None:
        if not training:
            return
        clean = torch.index_select(iterator[0], 0, self.shuffled(len(self.clean_)), out=self.clean_)
        # Each batch's targets lie transposed, as the activations do.
        (n_rows, width), size = clean.shape, self.batches_[0][3]
        whole = n_rows - n_rows % size
        self.errors_[: whole * width].view(-1, width, size).copy_(
            clean[:whole].view(-1, size, width).mT
        )
        self.errors_[whole * width :].view(width, n_rows - whole).copy_(clean[whole:].T)
        self.noisy_[:, :-1] = self.corrupt(clean)
        for backprop, noisy, error, n in self.batches_:
            backprop.run(noisy, error)
            self.optimizer_.step(n)
        self.history.record("train_loss", float(self.errors_ @ self.errors_) / (2 * n_rows))

    def on_epoch_end(self, net: Any, **kwargs: Any) -> None:
        patience, epoch = self.settings.n_iter_no_change, len(self.history)
        if patience is None:
            return
        errors = self.module_(self.noisy_held_out_) - self.held_out
        loss = float(errors.square().sum()) / (2 * len(errors))
        self.history.record("valid_loss", loss)
        if loss < self.best_loss_ * (1 - self.settings.tol):
            self.best_loss_, self.best_epoch_ = loss, epoch
            self.best_weights_ = self.module_.flat.data.clone()
        elif epoch - self.best_epoch_ >= patience:
            raise _Converged


def train_chain(
    layers: list[np.ndarray],
    X: np.ndarray,
    held_out: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[list[np.ndarray], np.ndarray]:
    """Train the layers to rebuild ``X``; return them and each epoch's loss.

    With ``n_iter_no_change``, the weights are those that best rebuilt corrupted ``held_out``.
    """
    device = resolve_device(settings.device)
    with torch.inference_mode():
        chain = Chain(layers, device)
        net = DenoisingNet(chain, settings, to_tensor(held_out, device), rng=rng, device=device)
        with suppress(_Converged):
            net.train(to_tensor(X, device))
        trained = [to_array(layer) for layer in chain.unflatten(net.best_weights_)]
    return trained, np.array([epoch["train_loss"] for epoch in net.history])
