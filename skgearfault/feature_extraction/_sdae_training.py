"""From the parameters of ``SDAETransformer`` to trained layers, for one estimator or many."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.multiclass import type_of_target

from skgearfault._compat import check_sample_weight
from skgearfault._rows import combination_numbers, fingerprints
from skgearfault._validation import check_count, check_memory, make_generator
from skgearfault.classification._distances import encode_labels
from skgearfault.feature_extraction._base import check_labels
from skgearfault.model_selection._time_blocks import hold_out

if TYPE_CHECKING:
    from skgearfault._training._autoencoder import Member, Settings, Supervision
    from skgearfault._training._stages import Trained
    from skgearfault.feature_extraction._sdae import SDAETransformer

# The parameters in which networks that train as one batch may differ.
FREE = {"hidden_layer_sizes", "noise_level", "learning_rate", "max_epochs", "label_weight"}


def arrange_rows(
    model: "SDAETransformer",
    rows: np.ndarray,
    y: Any,
    groups: Any,
    sample_weight: Any,
    callbacks: Sequence[Any],
) -> tuple[np.ndarray, "Supervision"]:
    """The distinct rows that weigh something, in an order of their own, and what goes with them.

    So neither the order in which rows come, nor repeats in place of weights, changes the fit.
    """
    from skgearfault._training._autoencoder import Supervision

    weights = check_sample_weight(sample_weight, rows, dtype=float, ensure_non_negative=True)
    used = weights > 0
    if not used.any():
        raise ValueError("Every sample weight is zero, so there is nothing to learn from.")
    labels = np.zeros(len(rows), int)
    if model.fine_tune == "supervised":
        given = check_labels(model, rows, y, multilabel=True)
        labels = class_numbers(given, weights, model.unlabelled)
    held = np.zeros(len(rows), bool)
    if any(str(getattr(callback, "monitor", "")).startswith("valid") for callback in callbacks):
        subset = [None if own is None else np.asarray(own)[used] for own in (y, groups)]
        held[used] = _validation_rows(int(used.sum()), model.validation_fraction, *subset)

    order = np.lexsort([held, labels, fingerprints(rows)])
    order = order[used[order]]
    rows, labels, held = rows[order], labels[order], held[order]
    fresh = np.ones(len(rows), bool)
    fresh[1:] = (rows[1:] != rows[:-1]).any(axis=1) | (np.diff(labels) != 0) | np.diff(held)
    weights = np.add.reduceat(weights[order], np.flatnonzero(fresh))
    if not fresh.all():
        rows, labels, held = rows[fresh], labels[fresh], held[fresh]
    weights /= weights.mean()
    targets = np.empty((len(rows), 0))
    if model.fine_tune == "supervised":
        targets = weighted_targets(labels, weights)
    return rows, Supervision(targets, weights, held)


def _validation_rows(n_rows: int, fraction: float, y: Any, groups: Any) -> np.ndarray:
    """Held out class by class, if ``y`` holds classes and one of them has a row to spare."""
    if n_rows < 2:
        raise ValueError("Cannot hold out validation rows from n_samples=1.")
    labels = np.asarray(y)
    # Objects count as classes: scikit-learn cannot sort strings with -1 among them.
    if labels.ndim == 1 and (labels.dtype == object or type_of_target(labels) != "continuous"):
        held = hold_out(n_rows, fraction, labels, groups)
        if held.any():
            return held
    return hold_out(n_rows, fraction, None, groups)


def class_numbers(y: np.ndarray, weights: np.ndarray, unlabelled: Any) -> np.ndarray:
    """Each row's class from 0, or -1 for no label. A combination of several labels is a class."""
    y = combination_numbers(y)
    known = np.ones(len(y), bool)
    if unlabelled is not None:
        # An array of strings has turned the marker into one.
        known = y != (str(unlabelled) if y.dtype.kind == "U" else unlabelled)
        if len(set(y[known])) == 1:  # as with the classes -1 and 1
            known[:] = True
    known &= weights > 0
    if not known.any():
        raise ValueError(
            f"Every label is {unlabelled!r}, which marks no label. Use fine_tune=True."
        )
    numbers = np.full(len(y), -1)
    numbers[known] = encode_labels(np.array(y[known].tolist()), weights[known])[1]
    return numbers


def weighted_targets(labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One-hot rows that give every class the same weight and average 1; zeros where unlabelled."""
    known = np.flatnonzero(labels >= 0)
    labels, weights, n_rows = labels[known], weights[known], len(labels)
    totals = np.bincount(labels, weights)
    targets = np.zeros((n_rows, len(totals)))
    targets[known, labels] = n_rows / len(totals) * weights / totals[labels]
    return targets


def fresh_callbacks(model: "SDAETransformer") -> list[Any]:
    """Copies of the model's callbacks, with the one behind ``early_stopping``."""
    from skgearfault._training._autoencoder import fresh, stop_early

    callbacks = [fresh(item) for item in model.callbacks or ()]
    if model.early_stopping:
        callbacks.append(stop_early(model.n_iter_no_change, model.tol))
    return callbacks


def train(
    models: Sequence["SDAETransformer"],
    scaled: np.ndarray,
    supervision: "Supervision",
    callbacks: Sequence[Any],
) -> list["Trained"]:
    """Train models of one depth that differ only in ``FREE`` parameters."""
    from skgearfault._training._stages import train_autoencoders

    members = [_member(model, scaled.shape[1]) for model in models]
    rng = make_generator(models[0].random_state)
    return train_autoencoders(scaled, supervision, members, _settings(models[0], callbacks), rng)


def train_one_epoch(
    model: "SDAETransformer", scaled: np.ndarray, supervision: "Supervision"
) -> "Trained":
    """The fitted model's layers, fine-tuned once more. The model itself stays as it is."""
    from skgearfault._training._stages import Trained, train_further

    trained = Trained(model.encoders_, model.decoders_, dict(model.loss_curves_))
    member = _member(model, scaled.shape[1])._replace(max_epochs=1)
    n_epochs = len(trained.curves.get("fine-tuning", ()))
    seed = int(make_generator(model.random_state).integers(2**62)) + n_epochs
    train_further(trained, scaled, supervision, member, _settings(model, ()), seed)
    return trained


def _settings(model: "SDAETransformer", callbacks: Sequence[Any]) -> "Settings":
    from skgearfault._training._autoencoder import Settings

    return Settings(
        activation=model.activation,
        linear_output=model._has_linear_output,
        corruption=model.corruption,
        optimizer=model.optimizer,
        batch_size=int(model.batch_size),
        pretrain=model.pretrain,
        fine_tune=bool(model.fine_tune),
        callbacks=callbacks,
        device=model.device,
    )


def _member(model: "SDAETransformer", n_inputs: int) -> "Member":
    """Refuse settings that cannot be trained; return those that are a network's own."""
    from skgearfault._training._autoencoder import Member

    sizes = [check_count(n, "A layer size") for n in np.ravel(model.hidden_layer_sizes).tolist()]
    check_count(len(sizes), "The number of hidden layers")
    if model.corruption != "gaussian" and model.noise_level >= 1:
        raise ValueError(f"noise_level is a probability below 1, got {model.noise_level}.")
    if not (model.pretrain or model.fine_tune):
        raise ValueError("With pretrain=False and fine_tune=False nothing would be trained.")
    n_weights = sum(a * b for a, b in pairwise([n_inputs, *sizes]))
    check_memory(80.0 * n_weights, f"Layers of {sizes}", "Use fewer units.")
    rate, n_epochs = float(model.learning_rate), int(model.max_epochs)
    return Member(tuple(sizes), model.noise_level, rate, n_epochs, model.label_weight)


def is_finite(trained: "Trained") -> bool:
    """Whether training left numbers everywhere."""
    arrays = [*trained.encoders, *trained.decoders, *trained.curves.values()]
    return all(np.isfinite(values).all() for values in arrays)
