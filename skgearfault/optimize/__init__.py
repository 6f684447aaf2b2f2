"""Ask/tell optimisers that minimise a function on the unit cube."""

from skgearfault.optimize._base import Optimizer
from skgearfault.optimize._sparrow import SSA, PublishedSSA
from skgearfault.optimize._swarm import PSO, QPSO, SAPSO

__all__ = ["PSO", "QPSO", "SAPSO", "SSA", "Optimizer", "PublishedSSA"]
