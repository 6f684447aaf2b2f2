"""The life of a simulated machine: a fault that starts and grows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np

from skgearfault._validation import check_count, check_positive, make_generator
from skgearfault.datasets._simulator._faults import Fault
from skgearfault.datasets._simulator._simulate import Simulation, simulate
from skgearfault.kinematics import Machine, MachineLike, as_machine

GROWTH = 3.0  # the damage grows this many e-folds faster at the end than at the onset


@dataclass(frozen=True, eq=False)
class Life(Sequence[Simulation]):
    """Snapshots of one machine in time order, each simulated when it is asked for.

    Index it, slice it or loop over it; ``life[k]`` is the same `Simulation` every time.

    Attributes
    ----------
    machine : Machine
        The machine.
    faults : tuple of Fault
        Its faults as they are at the end.
    time_s : ndarray of shape (n_snapshots,)
        When each snapshot is taken, in seconds from the first.
    damage : ndarray of shape (n_snapshots,)
        The share of their final severity that the faults have reached: 0 before the onset.
    seeds : ndarray of shape (n_snapshots,)
        The ``random_state`` of each snapshot.
    options : dict
        Further arguments of `simulate`.
    """

    machine: Machine
    faults: tuple[Fault, ...]
    time_s: np.ndarray
    damage: np.ndarray
    seeds: np.ndarray
    options: dict[str, Any]

    def __len__(self) -> int:
        return len(self.seeds)

    @overload
    def __getitem__(self, index: int) -> Simulation: ...
    @overload
    def __getitem__(self, index: slice) -> "Life": ...
    def __getitem__(self, index: int | slice) -> "Simulation | Life":
        time_s, damage, seeds = self.time_s[index], self.damage[index], self.seeds[index]
        if isinstance(index, slice):
            return replace(self, time_s=time_s, damage=damage, seeds=seeds)
        faults = [replace(fault, severity=fault.severity * float(damage)) for fault in self.faults]
        return simulate(self.machine, faults, random_state=int(seeds), **self.options)


def simulate_life(
    machine: MachineLike,
    faults: Sequence[Fault] = (),
    *,
    n_snapshots: int = 100,
    onset: float = 0.5,
    interval_s: float = 600.0,
    random_state: Any = None,
    **options: Any,
) -> Life:
    """Simulate a machine that is sound at first, until faults start and grow ever faster.

    With ``u`` running from 0 at the onset to 1 at the last snapshot, the faults have
    ``(exp(3 u) - 1) / (exp(3) - 1)`` of their severity. Level is kept, so it rises with them.

    Parameters
    ----------
    machine : Machine, GearTrain, Planetary, str or path
        The machine, or anything that `kinematics.as_machine` takes.
    faults : sequence of Fault, default=()
        The faults as they are in the last snapshot.
    n_snapshots : int, default=100
        Number of recordings. None is made before it is asked for.
    onset : float, default=0.5
        Share of the snapshots that are sound, from 0 to below 1.
    interval_s : float, default=600
        Seconds from one snapshot to the next.
    random_state : int, Generator or None, default=None
        Seeds the whole life.
    **options
        Further arguments of `simulate`, such as ``fs``, ``duration_s`` and ``n_channels``.

    Returns
    -------
    Life
        A lazy sequence of `Simulation`, with the time and the true damage of each.

    Examples
    --------
    >>> life = simulate_life("23:59", [Fault("outer_race")], n_snapshots=10_000, random_state=0)
    >>> int(np.argmax(life.damage > 0)), life[-1].vibration.shape
    (5000, (1, 20000))
    """
    if not 0 <= onset < 1:
        raise ValueError(f"onset must be from 0 to below 1, got {onset}.")
    numbers = np.arange(check_count(n_snapshots, "n_snapshots"))
    n_sound = min(round(onset * n_snapshots), n_snapshots - 1)
    since = (numbers + 1 - n_sound).clip(0) / (n_snapshots - n_sound)
    life = Life(
        as_machine(machine),
        tuple(faults),
        numbers * check_positive(interval_s, "interval_s"),
        (np.expm1(GROWTH * since) / np.expm1(GROWTH)).clip(max=1),
        make_generator(random_state).integers(2**63, size=n_snapshots),
        {"calibrated": True, **options},
    )
    life[0]  # a wrong argument is refused now, not when the snapshots are read
    return life
