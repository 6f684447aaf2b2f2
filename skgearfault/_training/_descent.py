"""An optimiser that gives each network of a batch its own rate."""

import math
from typing import Any

import numpy as np
import torch

EPSILON = 1e-8


class Descent(torch.optim.Optimizer):
    """Adam or plain descent on one parameter of shape (n_networks, n_weights).

    Network k moves at ``lr * paces[k]``, times each weight's entry in ``strides``. `plan` writes
    the sizes of the coming steps into a tensor and `move` reads them there, so that a CUDA graph
    of `move` stays valid as they change.
    Adam's epsilon stands under the root, squared, which saves a pass over the weights.
    """

    def __init__(
        self, params: Any, lr: float, adam: bool, n_batches: int, strides: torch.Tensor | None
    ) -> None:
        super().__init__(params, {"lr": lr, "betas": (0.9, 0.999)} if adam else {"lr": lr})
        (parameter,) = self.param_groups[0]["params"]
        self.weights, self.gradient = parameter.data, parameter.grad
        self.strides = strides
        self.adam, self.n_steps, self.paces = adam, 0, np.ones(len(parameter))
        self.mean, self.square = torch.zeros_like(self.weights), torch.zeros_like(self.weights)
        self.floor = self.weights.new_tensor(EPSILON**2)
        self.table = self.weights.new_zeros(n_batches, len(parameter), 1)
        self.sizes, self.planned = self.table.unbind(), np.zeros(self.table.shape)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """As the base class, whose version takes a second to import torch's compiler."""
        self.param_groups.append(self.defaults | param_group)

    def plan(self, count: int) -> None:
        """Fix the sizes of the next steps."""
        rate, steps = self.param_groups[0]["lr"], range(self.n_steps + 1, self.n_steps + count + 1)
        first, second = self.param_groups[0]["betas"] if self.adam else (0, 0)
        rates = [-rate * (math.sqrt(1 - second**step) / (1 - first**step)) for step in steps]
        np.multiply.outer(rates, self.paces, out=self.planned[:count, :, 0])
        self.table.copy_(torch.from_numpy(self.planned))
        self.n_steps += count

    def move(self, step: int) -> None:
        """Take one of the planned steps. This uses up the gradient."""
        direction = self.gradient
        if self.adam:
            first, second = self.param_groups[0]["betas"]
            self.mean.lerp_(direction, 1 - first)
            torch.addcmul(self.floor, direction, direction, out=direction)
            torch.rsqrt(self.square.lerp_(direction, 1 - second), out=direction).mul_(self.mean)
        if self.strides is not None:
            direction.mul_(self.strides)
        self.weights.addcmul_(direction, self.sizes[step])

    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """Take one step at the present ``lr``."""
        self.plan(1)
        self.move(0)
