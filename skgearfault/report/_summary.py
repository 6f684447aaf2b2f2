"""A verdict in the words of someone who must act on it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from skgearfault.verdicts import Verdict

STATES = {
    "unfamiliar": "Cannot tell",
    "mixed": "Changes during the recording",
    "no_signal": "Sensor gives no signal",
    "clipped": "Sensor is clipped",
    "error": "Not judged",
}
TONES = {
    "urgent": "fault",
    "inspect": "fault",
    "recheck": "doubt",
    "watch": "doubt",
    "none": "sound",
}


class Summary(NamedTuple):
    """A verdict in a few phrases.

    Attributes
    ----------
    state : str
        The class, or why there is none.
    part : str
        The damaged parts found; "" if none was.
    sureness : str
        How sure the verdict is.
    change : str
        How far the machine is from healthy; "" without a baseline.
    advice : str
        What to do next.
    tone : {"sound", "fault", "doubt", "error"}
        For colouring and sorting.
    """

    state: str
    part: str
    sureness: str
    change: str
    advice: str
    tone: str


def summarise(verdict: Verdict) -> Summary:
    """State, part, how sure, how much changed, and what to do next.

    Parameters
    ----------
    verdict : Verdict
        Of one recording.

    Returns
    -------
    Summary
        Phrases for a page or a message.

    Examples
    --------
    >>> summarise(Verdict("a.wav", status="no_signal")).state
    'Sensor gives no signal'
    """
    part, sureness = name_findings(verdict.findings), "No verdict is given."
    if verdict.status == "ok":
        sureness = f"{verdict.agreement:.0%} of {verdict.n_windows} windows agree."
        if verdict.probabilities:  # no finite sample earns a plain 100%
            chance = "Over 99%" if verdict.confidence > 0.99 else f"{verdict.confidence:.0%}"
            sureness = f"{chance} among the trained states; {sureness}"
    tone = "error" if verdict.status == "error" else TONES[verdict.action]
    state = STATES.get(verdict.status) or str(verdict.verdict)
    if verdict.status == "unfamiliar" and verdict.findings:
        state, sureness = (
            "Damage found, in no trained state",
            "The part is named by its lines alone.",
        )
    return Summary(state, part, sureness, _describe_change(verdict), verdict.advice, tone)


def name_findings(findings: Sequence[dict[str, Any]]) -> str:
    """Each part and its fault, in one phrase.

    Parameters
    ----------
    findings : sequence of dict
        Rows of `find_faults`.

    Returns
    -------
    str
        Empty if there are none.

    Examples
    --------
    >>> name_findings([{"part": "input bearing", "fault": "outer race"}])
    'input bearing: outer race'
    """
    return "; ".join(f"{row['part']}: {row['fault']}" for row in findings)


def _describe_change(verdict: Verdict) -> str:
    if verdict.change is None or verdict.level_db is None:
        return ""
    decibels = max(verdict.level_db, key=abs)
    level = f"{abs(decibels):.0f} dB {'louder' if decibels > 0 else 'quieter'} than normal"
    level = "at its normal level" if abs(decibels) < 0.5 else level
    within = "Within" if verdict.change <= 1 else "Past"
    if verdict.states:
        return f"{within} the healthy range: at worst {verdict.change:.1f} times the threshold."
    return f"{within} the healthy range: {verdict.change:.1f} times the threshold, and {level}."
