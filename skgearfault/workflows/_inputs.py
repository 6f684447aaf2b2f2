"""Arguments that several workflows take alike."""

from collections.abc import Iterable
from inspect import signature
from os import PathLike
from typing import TYPE_CHECKING, Any

from skgearfault._atomic import File, check_outputs
from skgearfault.datasets import WindowSet, load_folder
from skgearfault.datasets._files._listing import input_files
from skgearfault.exceptions import MachineError, ModelFileError
from skgearfault.kinematics import Machine, MachineLike, as_machine
from skgearfault.report._html import check_report_path

if TYPE_CHECKING:
    from skgearfault.verdicts import Model


def check_destinations(
    report: File | None,
    output: File | None = None,
    overwrite: bool = False,
    *,
    inputs: Iterable[Any] = (),
) -> None:
    """Refuse outputs that would fail or destroy something. Inputs that are no paths are safe."""
    paths = [item for item in inputs if isinstance(item, str | PathLike)]
    check_outputs([(output, overwrite), (report, True)], input_files(paths))
    if report is not None:
        check_report_path(report)


def check_reading(data: File | WindowSet, reading: dict[str, Any]) -> None:
    """Options for `load_folder` that are misspelt, or that come too late, are a TypeError."""
    signature(load_folder).bind(data, **reading)
    if reading and isinstance(data, WindowSet):
        raise TypeError(f"{', '.join(reading)}: a WindowSet is already read, and cut into windows.")


def choose_machine(machine: MachineLike | None, gearbox: MachineLike | None) -> Machine | None:
    """The geometry, given under either of its two names."""
    if machine is not None and gearbox is not None:
        raise MachineError("Give the geometry once: with --machine or with --teeth.")
    given = gearbox if machine is None else machine
    return None if given is None else as_machine(given)


def open_model(model: "Model | File", trusted: Iterable[Any] = ()) -> "Model":
    """A model, from its file if need be."""
    from skgearfault.persistence import load_model
    from skgearfault.verdicts import Model

    found = load_model(model, trusted=trusted) if isinstance(model, str | PathLike) else model
    if not isinstance(found, Model):
        raise ModelFileError(
            f"A bare {type(found).__name__} does not know how to read recordings. "
            "Give it to train as the method, and use the model that train makes."
        )
    return found
