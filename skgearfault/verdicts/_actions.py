"""What the reader should do. `RULES` is the one table that decides it, for every command."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

ADVICE = {  # in their order of rank
    "urgent": "Look today",
    "inspect": "Plan an inspection",
    "recheck": "Mend the cause, and measure again",
    "watch": "Measure again sooner than usual",
    "none": "Carry on",
}
PRESSING = ("urgent", "inspect", "recheck")  # these fail --strict
FAR_LOUDER_DB = 10.0  # another load has added up to 8 dB, and every failure at least 12
LARGE_CHANGE = 2.0
UNLOGGED = "no part explains it, so a load that was not logged may be the cause"


@dataclass(frozen=True)
class Signs:
    """What the checks found. A check that was not asked for leaves its default."""

    zone: str | None = None
    findings: Sequence[dict[str, Any]] = ()
    unexplained: bool = False
    trained_fault: str | None = None
    change: float = 0.0  # 0 where a new condition or a lower gain would explain it
    louder_db: float = 0.0
    harmonic_grown: bool = False
    lasting: bool = False  # whether a trend's alarm is on
    doubts: Sequence[str] = ()  # why a check could not run, or cannot be trusted


def _damage(signs: Signs) -> str:
    plain = [row for row in signs.findings if row["strength"] >= 1 or signs.lasting]
    return "; ".join(f"the {row['part']} shows damage ({row['fault']})" for row in plain[:1])


def _changed(signs: Signs) -> str:
    cause = "" if signs.findings else f"; {UNLOGGED}"
    return f"it has changed by {signs.change:.1f} times the threshold{cause}"


# An action, when it holds, and why. The first row that holds decides.
RULES: list[tuple[str, Callable[[Signs], Any], Callable[[Signs], str]]] = [
    ("urgent", lambda s: s.zone == "D", lambda s: "its velocity is in zone D"),
    (
        "urgent",
        lambda s: s.louder_db >= FAR_LOUDER_DB,
        lambda s: f"it is {s.louder_db:.0f} dB louder than normal",
    ),
    ("inspect", _damage, _damage),
    ("inspect", lambda s: s.trained_fault, lambda s: f"it is in the state {s.trained_fault}"),
    ("inspect", lambda s: s.unexplained, lambda s: "impacts repeat at a rate that fits no part"),
    ("inspect", lambda s: s.zone == "C", lambda s: "its velocity is in zone C"),
    ("inspect", lambda s: s.change > LARGE_CHANGE, _changed),
    ("inspect", lambda s: s.lasting, lambda s: "its change has lasted"),
    ("recheck", lambda s: s.doubts, lambda s: "; ".join(s.doubts)),
    ("watch", lambda s: s.change > 1, _changed),
    ("watch", lambda s: s.harmonic_grown, lambda s: "a harmonic of the shaft has grown"),
    ("none", lambda s: True, lambda s: "every check ran and passed"),
]


def choose_action(signs: Signs) -> tuple[str, str]:
    """The action, and a sentence that says what to do and why."""
    action, why = next((action, why) for action, holds, why in RULES if holds(signs))
    return action, f"{ADVICE[action]}: {why(signs)}."


def rank(action: str) -> int:
    """0 for the most pressing action."""
    return list(ADVICE).index(action)
