"""What our skorch networks share: a device, CUDA graphs and a lean loop."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from threading import Lock
from typing import Any

import numpy as np
import skorch
import torch
from skorch.callbacks import EarlyStopping

_GRAPH_LOCK = Lock()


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


def graph_turn(device: torch.device) -> AbstractContextManager[Any]:
    """To be held for the whole life of what `replayed` returns.

    torch allows a process one capture at a time. And destroying a graph frees the cuBLAS
    workspace of its stream, which the graph of another thread would go on using.
    """
    return _GRAPH_LOCK if device.type == "cuda" else nullcontext()


def replayed(work: Callable[[], None], device: torch.device) -> Callable[[], None]:
    """``work`` itself or, on CUDA, a function that replays it as a graph from its second call on.

    ``work`` must launch the same operations on the same tensors every time. Drop the result
    before leaving `graph_turn`.
    """
    return partial(next, _graph_calls(work, device)) if device.type == "cuda" else work


@cache
def _side_stream(index: int) -> torch.cuda.Stream:
    """One for each GPU, since cuBLAS keeps a workspace for every stream that it has met."""
    return torch.cuda.Stream(index)


def _graph_calls(work: Callable[[], None], device: torch.device) -> Iterator[None]:
    with torch.cuda.device(device):
        # The first call is also the warm-up that capture needs, which must use a side stream.
        graph, side = torch.cuda.CUDAGraph(), _side_stream(torch.cuda.current_device())
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            work()
        torch.cuda.current_stream().wait_stream(side)
        with torch.cuda.graph(graph, stream=side, capture_error_mode="thread_local"):
            work()  # recorded, not run
    while True:
        yield
        graph.replay()


class LeanNet(skorch.NeuralNet):
    """A skorch net with no default callbacks, validation split or data loader."""

    def __init__(self, module: Any, **kwargs: Any) -> None:
        super().__init__(module, train_split=None, **kwargs)

    def get_default_callbacks(self) -> list[Any]:
        return []

    def get_split_datasets(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        return (X, y), None

    def get_iterator(self, dataset: Any, training: bool = False) -> Any:
        """The whole tensors: ``run_single_epoch`` slices them, where a loader goes row by row."""
        return dataset

    def train(self, X: torch.Tensor, y: torch.Tensor | None = None) -> None:
        """Run the epochs. Unlike ``fit``, this lets Ctrl-C through."""
        self.initialize()
        self.notify("on_train_begin", X=X, y=y)
        try:
            self.fit_loop(X, y)
        except KeyboardInterrupt:  # which is also how EarlyStopping ends the loop
            stoppers = [c for _, c in self.callbacks_ if isinstance(c, EarlyStopping)]
            if not any(stopper.misses_ == stopper.patience for stopper in stoppers):
                raise
        self.notify("on_train_end", X=X, y=y)
