"""The attributes that formats 2 and 3 stored, as today's."""

from typing import Any

import numpy as np

State = dict[str, Any]

REMEASURED = (
    "This baseline measured teeth and bearings in an older way, so it names them only if the "
    "damage is plain. Add healthy recordings to it, and it will name faint damage again."
)


def upgrade(tag: str, state: State) -> State:
    """The state that means what this one meant."""
    if tag == "Baseline" and state["evidence"]:
        return _upgrade_evidence(state)
    return state


def _upgrade_evidence(state: State) -> State:
    """A strength still accuses from 1, and the sizes of runout and wear are still depths.

    The other sizes cannot be converted, and count as not measured.
    """
    evidence = state["evidence"]
    kept = np.array([d.fault in ("eccentricity", "wear") for d in state["machine"].defects])
    size = np.where(kept[:, None, None], evidence["size"], np.float32(np.nan))
    return state | {"evidence": evidence | {"size": size}, "notes": [*state["notes"], REMEASURED]}
