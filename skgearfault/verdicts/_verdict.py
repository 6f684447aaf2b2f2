"""What a model says of one recording."""

from dataclasses import dataclass, field, fields
from typing import Any

from skgearfault._curves._evidence import Evidence
from skgearfault.verdicts._actions import Signs
from skgearfault.verdicts._change import Change

__all__ = ["Evidence", "Verdict"]


@dataclass(frozen=True)
class Verdict:
    """What a model says of one recording.

    Attributes
    ----------
    file : str
        The recording's name.
    verdict : str or None
        The class; None unless ``status`` is "ok". A model that knows only healthy recordings
        says "healthy" or "changed".
    confidence : float
        Mean probability of that class over the windows, or without a classifier the share of
        windows that agree; 0 without a verdict.
    status : {"ok", "unfamiliar", "mixed", "no_signal", "clipped", "error"}
        "ok" if there is a verdict that no check contradicts.
    agreement : float
        Share of the windows that name that class.
    n_windows : int
        Windows in the recording.
    message : str
        Why there is no verdict, who saw what, and whatever was converted or assumed.
    evidence : Evidence or None
        The curves behind it, if they were asked for.
    sound : bool or None
        Whether the status is "ok" and the verdict is the healthy state; None for an error, or if
        the model knows no healthy state.
    reason : {"speed", "load", "noise", "level", "sensor"} or None
        The likely cause of an unfamiliar recording, where one can be told. "load" stands for
        any operating condition in the index.
    change : float or None
        Distance from healthy, where 1 is the threshold; None without a baseline. Of a mixed
        recording, that of its worst state.
    findings : list of dict
        Damaged parts, as rows of `find_faults`, the strongest first.
    probabilities : dict of str to float
        Mean probability of each class, whatever the status.
    states : list of dict
        Of a mixed recording, each ``state`` with its ``start_s``, in seconds.
    rpm : float or None
        Mean speed of the input shaft.
    level : list of float
        RMS of each sensor, in the unit of the recording.
    level_db : list of float or None
        The same in decibels above the healthy level; None without a baseline.
    time : str or None
        When it was recorded, as the index gives it.
    detail : Change or None
        The whole comparison with the baseline.
    action : {"urgent", "inspect", "recheck", "watch", "none"}
        What to do. It is "none" only if every check ran and passed.
    advice : str
        The same in a sentence, with its reason.
    velocity_rms_mm_s : list of float or None
        Of each sensor whose unit is known.
    zone : {"A", "B", "C", "D"} or None
        The worst sensor's zone of velocity.
    closest : str or None
        The nearest trained state, whatever the status; None without a classifier.
    signs : object or None
        What the action was chosen from.
    turning : bool
        False if every sensor is far quieter than normal, and shows no tone of a machine.
    """

    file: str
    verdict: str | None = None
    confidence: float = 0.0
    status: str = "error"
    agreement: float = 0.0
    n_windows: int = 0
    message: str = ""
    evidence: Evidence | None = field(default=None, repr=False)
    sound: bool | None = None
    reason: str | None = None
    change: float | None = None
    findings: list[dict[str, Any]] = field(default_factory=list)
    probabilities: dict[str, float] = field(default_factory=dict)
    states: list[dict[str, Any]] = field(default_factory=list)
    rpm: float | None = None
    level: list[float] = field(default_factory=list)
    level_db: list[float] | None = None
    time: str | None = None
    detail: Change | None = field(default=None, repr=False, compare=False)
    action: str = "recheck"
    advice: str = "Mend the cause, and measure again: it could not be judged."
    velocity_rms_mm_s: list[float | None] = field(default_factory=list)
    zone: str | None = None
    closest: str | None = None
    signs: Signs | None = field(default=None, repr=False, compare=False)
    turning: bool = field(default=True, repr=False)

    def as_row(self) -> dict[str, Any]:
        """Everything but ``evidence``, ``detail``, ``signs`` and ``turning``.

        Returns
        -------
        dict
            Plain values, ready for JSON.
        """
        return {item.name: getattr(self, item.name) for item in fields(self) if item.repr}
