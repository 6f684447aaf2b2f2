"""What our skorch networks share: a device, private randomness and a lean loop."""

from typing import Any

import numpy as np
import skorch
import torch


def resolve_device(name: str) -> torch.device:
    """The torch device of this name; "auto" is CUDA where there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise ValueError(
            f"device must be 'cpu', 'cuda', 'cuda:N' or 'auto', got {name!r}."
        ) from error
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise ValueError(
            f"device={name!r} was asked for, but torch {torch.__version__} finds "
            f"{torch.cuda.device_count()} CUDA devices. Use device='cpu', or install a CUDA build."
        )
    return device


def to_tensor(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """A float32 copy, whatever the array's strides and flags."""
    return torch.from_numpy(np.array(array, dtype=np.float32, order="C")).to(device)


def to_array(tensor: torch.Tensor) -> np.ndarray:
    """A copy that shares nothing with the network."""
    return tensor.detach().cpu().numpy().copy()


class LeanNet(skorch.NeuralNet):
    """A skorch net with no default callbacks or validation split, and a seeded generator."""

    def __init__(self, module: Any, *, rng: np.random.Generator, **kwargs: Any) -> None:
        super().__init__(module, train_split=None, **kwargs)
        self.rng = rng

    def get_default_callbacks(self) -> list[Any]:
        return []

    def get_split_datasets(self, X: Any, y: Any = None, **fit_params: Any) -> tuple[Any, None]:
        return (X, y), None

    def get_iterator(self, dataset: Any, training: bool = False) -> Any:
        """The whole tensors: ``run_single_epoch`` slices them, where a loader goes row by row."""
        return dataset

    def shuffled(self, n_rows: int) -> torch.Tensor:
        """Row numbers in a new order."""
        return torch.from_numpy(self.rng.permutation(n_rows)).to(self.device)

    def train(self, X: torch.Tensor, y: torch.Tensor | None = None) -> None:
        """Run the epochs. Unlike ``fit``, this lets Ctrl-C through."""
        self.initialize()
        self.notify("on_train_begin", X=X, y=y)
        self.fit_loop(X, y)
