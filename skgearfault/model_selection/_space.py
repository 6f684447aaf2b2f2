"""Points of the unit cube as parameter settings."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np

Candidate = tuple[Hashable, dict[str, Any]]  # a key that tells repeats apart, and the setting
EDGE = 1e-12  # quantile functions are used on the open interval: randint(1, 6).ppf(0) is 0


class _Axis:
    """One coordinate: a distribution, or a list of options."""

    def __init__(self, name: str, values: Any, rng: np.random.Generator) -> None:
        self.distribution = values if hasattr(values, "ppf") else None
        self.options: Any = ()
        if self.distribution is not None:
            with np.errstate(all="ignore"):
                quartiles = values.ppf([0.25, 0.75])
            if not np.isfinite(quartiles).all():
                raise ValueError(
                    f"The distribution for {name!r} is invalid. Are its bounds reversed, "
                    "or is a logarithmic bound zero?"
                )
        elif hasattr(values, "rvs"):  # without quantiles, its own draws stand in for them
            seeds = rng.integers(2**31, size=1000)
            draws = [values.rvs(random_state=np.random.RandomState(seed)) for seed in seeds]
            self.options = sorted(draws) if all(np.isscalar(d) for d in draws) else draws
        elif (
            isinstance(values, Sequence | np.ndarray)
            and not isinstance(values, str)
            and len(values)
        ):
            self.options = values
        else:
            raise ValueError(
                f"{name!r} needs a SciPy distribution or a non-empty list, got {values!r}."
            )
        self.listed = not hasattr(values, "rvs") and self.distribution is None
        self.discrete = hasattr(self.distribution, "pmf")
        self.whole = (
            self.discrete
            and isinstance(values.rvs(random_state=0), Integral)
            and not np.any(quartiles % 1)
        )

    def keys(self, u: np.ndarray) -> list[Any]:
        if self.distribution is None:
            return np.minimum(u * len(self.options), len(self.options) - 1).astype(int).tolist()
        values = self.distribution.ppf(u.clip(EDGE, 1 - EDGE))
        return (values.astype(int) if self.whole else values).tolist()

    def value(self, key: Any) -> Any:
        return self.options[key] if self.distribution is None else key

    def every_key(self) -> Sequence[Any] | None:
        if self.distribution is None:
            return range(len(self.options))
        if (middles := self._middles()) is not None:
            return self.keys(middles)
        low, high = self.distribution.support()
        return range(int(low), int(high) + 1) if self.whole and np.isfinite(high - low) else None

    def _middles(self) -> np.ndarray | None:
        """For a distribution over listed values, the middle of each one's share of the unit."""
        chances = getattr(getattr(self.distribution, "dist", self.distribution), "pk", None)
        return None if chances is None else (np.cumsum(chances) - chances / 2)[chances > 0]

    def bounds(self) -> tuple[float, float]:
        return (0, 1) if self.distribution is None else self.distribution.support()

    def to_unit(self, native: np.ndarray) -> np.ndarray:
        if self.distribution is None:
            return native
        if (middles := self._middles()) is not None:
            return middles[np.abs(native[:, None] - self.keys(middles)).argmin(axis=1)]
        if self.discrete:
            low = self.distribution.support()[0]
            nearest = low + np.round(native - low)
            return self.distribution.cdf(nearest) - self.distribution.pmf(nearest) / 2
        return self.distribution.cdf(native)


class SearchSpace:
    """The ``param_distributions`` of scikit-learn, laid out on a unit cube.

    With a list of dicts, coordinate 0 picks the dict and each dict has coordinates of its own.
    """

    def __init__(self, distributions: Any, rng: np.random.Generator) -> None:
        grids = [distributions] if isinstance(distributions, Mapping) else list(distributions)
        if not grids or not all(isinstance(grid, Mapping) for grid in grids):
            raise ValueError(f"The search space must be a dict or a list of dicts, got {grids!r}.")
        self.branching = len(grids) > 1 or not grids[0]
        self.axes = [_Axis("", range(len(grids)), rng)] if self.branching else []
        self.grids: list[dict[str, tuple[list[int], bool]]] = []
        for grid in grids:
            layout = {}
            for name, values in sorted(grid.items()):
                joint = isinstance(values, tuple) and any(hasattr(v, "rvs") for v in values)
                parts = [[v] if np.isscalar(v) else v for v in values] if joint else [values]
                layout[name] = [len(self.axes) + i for i in range(len(parts))], joint
                self.axes += [_Axis(name, part, rng) for part in parts]
            self.grids.append(layout)
        self.is_grid = all(axis.listed for axis in self.axes)
        self.names = {name for grid in self.grids for name in grid}

    def decode(self, points: np.ndarray) -> list[Candidate]:
        """The setting at each point of the unit cube."""
        columns = [axis.keys(u) for axis, u in zip(self.axes, points.T, strict=True)]
        return [
            self._candidate(keys[0] if self.branching else 0, dict(enumerate(keys)))
            for keys in zip(*columns, strict=True)
        ]

    def size(self) -> float:
        """Number of distinct settings; infinite if any parameter is continuous."""
        choices = [self._choices(branch).values() for branch in range(len(self.grids))]
        return sum(math.prod(math.inf if k is None else len(k) for k in c) for c in choices)

    def __iter__(self) -> Iterator[Candidate]:
        """Every setting of a finite space."""
        for branch in range(len(self.grids)):
            choices = self._choices(branch)
            for keys in product(*choices.values()):
                yield self._candidate(branch, dict(zip(choices, keys, strict=True)))

    def bounds(self) -> np.ndarray:
        """Lowest and highest value of each coordinate, in the parameter's own unit."""
        return np.array([axis.bounds() for axis in self.axes], dtype=float)

    def to_unit(self, native: np.ndarray) -> np.ndarray:
        """Points within `bounds` as points of the unit cube."""
        return np.column_stack([a.to_unit(x) for a, x in zip(self.axes, native.T, strict=True)])

    def _choices(self, branch: int) -> dict[int, Any]:
        return {
            i: self.axes[i].every_key() for axes, _ in self.grids[branch].values() for i in axes
        }

    def _candidate(self, branch: int, keys: dict[int, Any]) -> Candidate:
        identity, setting = [branch], {}
        for name, (axes, joint) in self.grids[branch].items():
            identity += [keys[i] for i in axes]
            values = tuple(self.axes[i].value(keys[i]) for i in axes)
            setting[name] = values if joint else values[0]
        return tuple(identity), setting
