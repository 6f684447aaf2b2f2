"""The kernel classifiers' few array operations, on a torch device."""

from typing import Any

import numpy as np
import torch

from skgearfault._training._net import resolve_device
from skgearfault._validation import check_memory
from skgearfault.exceptions import LimitError


class TorchAlgebra:
    """The twin of the classifiers' NumPy `Algebra`, which documents the methods."""

    multiplies_float32 = False  # a global setting of torch's can cut that to 10 bits

    def __init__(self, device: str) -> None:
        self.device = resolve_device(device)
        self.batch = 1 if self.device.type == "cpu" else 32

    def check_memory(self, n_bytes: float, job: str, advice: str) -> None:
        n_bytes *= 2  # torch factorises into a copy
        if self.device.type != "cuda":
            return check_memory(n_bytes, job, advice)
        cached = torch.cuda.memory_reserved(self.device) - torch.cuda.memory_allocated(self.device)
        if n_bytes > (free := torch.cuda.mem_get_info(self.device)[0] + cached):
            raise LimitError(
                f"{job} needs {n_bytes / 2**30:.1f} GiB on {self.device}, but "
                f"{free / 2**30:.1f} GiB is free. {advice}"
            )

    def put(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(np.array(array, order="C")).to(self.device)

    def get(self, array: torch.Tensor) -> np.ndarray:
        return array.numpy(force=True)

    def square(self, size: int, dtype: type) -> torch.Tensor:
        kind = getattr(torch, np.dtype(dtype).name)
        return torch.zeros((size, size), dtype=kind, device=self.device)

    def row_max(self, array: torch.Tensor) -> torch.Tensor:
        return array.amax(dim=1)

    def exp(self, x: Any, factor: float, floor: float, compiled: bool = False) -> torch.Tensor:
        return (x * float(factor)).clamp_(floor, 0).exp_()

    def factorise(self, system: torch.Tensor, ridge: np.ndarray) -> torch.Tensor | None:
        system.diagonal().add_(self.put(ridge))
        factor, failed = torch.linalg.cholesky_ex(system.T)
        return None if failed.item() else factor

    def solve(self, factor: torch.Tensor, vectors: torch.Tensor) -> torch.Tensor:
        return torch.cholesky_solve(vectors.T.to(factor.dtype), factor).T
