"""Greedy pretraining and fine-tuning of many stacked autoencoders at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import torch

from skgearfault._training._autoencoder import Member, Settings, Supervision, train_stage
from skgearfault._training._net import resolve_device
from skgearfault._training._stack import Stack
from skgearfault._training._start import PrincipalStart

# The most weights in one batch. A processor gains from a batch only while it stays in the cache.
CPU_WEIGHTS, GPU_WEIGHTS = 2**17, 2**26
MAX_VALUES = 2**25  # of the input, summed over a batch's networks, each of which has its copy


@dataclass
class Trained:
    """Layers of shape (outputs, inputs + 1) in the order applied, and each stage's losses."""

    encoders: list[np.ndarray] = field(default_factory=list)
    decoders: list[np.ndarray] = field(default_factory=list)
    curves: dict[str, np.ndarray] = field(default_factory=dict)


def train_autoencoders(
    X: np.ndarray,
    supervision: Supervision,
    members: Sequence[Member],
    settings: Settings,
    rng: np.random.Generator,
) -> list[Trained]:
    """Train members of one depth on scaled rows. Each comes out as it would alone."""
    device = resolve_device(settings.device)
    start_seed, *seeds = rng.integers(2**63, size=len(members[0].sizes) + 2).tolist()
    weights = supervision.weights * ~supervision.held
    start = PrincipalStart(X, weights, settings, start_seed)
    found: dict[int, Trained] = {}
    with torch.inference_mode():
        for batch in _batches(members, X.shape, device):
            chosen = [members[k] for k in batch]
            trained = _train_batch(X, supervision, start, chosen, settings, seeds, device)
            found.update(zip(batch, trained, strict=True))
    return [found[k] for k in range(len(members))]


def train_further(
    trained: Trained,
    X: np.ndarray,
    supervision: Supervision,
    member: Member,
    settings: Settings,
    seed: int,
) -> None:
    """Fine-tune a trained network on more rows, in place."""
    device = resolve_device(settings.device)
    with torch.inference_mode():
        _fine_tune([trained], X, supervision, [member], settings, seed, device)


def _batches(
    members: Sequence[Member], shape: tuple[int, ...], device: torch.device
) -> Iterator[list[int]]:
    """Members that stop at about the same epoch go together, since a batch waits for its last."""
    widest = np.max([member.sizes for member in members], axis=0)
    n_weights = 2 * sum(a * b for a, b in pairwise([shape[1], *widest]))
    limit = CPU_WEIGHTS if device.type == "cpu" else GPU_WEIGHTS
    size = max(1, min(limit // n_weights, MAX_VALUES // (shape[0] * max(shape[1], *widest))))
    order = np.argsort([member.max_epochs for member in members], kind="stable")
    return (batch.tolist() for batch in np.array_split(order, -(-len(order) // size)))


def _train_batch(
    X: np.ndarray,
    supervision: Supervision,
    start: PrincipalStart,
    members: Sequence[Member],
    settings: Settings,
    seeds: list[int],
    device: torch.device,
) -> list[Trained]:
    results, rows = [Trained() for _ in members], None
    unlabelled = supervision._replace(targets=supervision.targets[:, :0])
    initial = [start.pairs(member.sizes) for member in members]
    for depth, seed in enumerate(seeds[:-1]):
        pairs = [own[depth] for own in initial]
        if settings.pretrain:
            linear_output = settings.linear_output and depth == 0
            stack = Stack(pairs, settings.activation, linear_output, 0, device)
            rows = stack.lay_out(X) if rows is None else rows
            curves = train_stage(stack, rows, unlabelled, members, settings, seed)
            pairs, rows = stack.networks(), stack(rows)[0].output
            for result, curve in zip(results, curves, strict=True):
                result.curves[f"layer {depth + 1}"] = curve
        for result, (encoder, decoder) in zip(results, pairs, strict=True):
            result.encoders.append(encoder)
            result.decoders.insert(0, decoder)
    if settings.fine_tune:
        _fine_tune(results, X, supervision, members, settings, seeds[-1], device)
    return results


def _fine_tune(
    results: Sequence[Trained],
    X: np.ndarray,
    supervision: Supervision,
    members: Sequence[Member],
    settings: Settings,
    seed: int,
    device: torch.device,
) -> None:
    whole = [result.encoders + result.decoders for result in results]
    n_classes = supervision.targets.shape[1]
    stack = Stack(whole, settings.activation, settings.linear_output, n_classes, device)
    curves = train_stage(stack, stack.lay_out(X), supervision, members, settings, seed)
    for result, layers, curve in zip(results, stack.networks(), curves, strict=True):
        result.encoders, result.decoders = layers[: stack.depth], layers[stack.depth :]
        result.curves["fine-tuning"] = np.append(result.curves.get("fine-tuning", []), curve)
