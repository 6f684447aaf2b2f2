"""Each kind of result, for a person at a terminal."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from skgearfault.cli._output import say, table


def _number(value: float | None, form: str = ".4g") -> str:
    return "" if value is None else format(value, form)


def _parts(findings: Sequence[dict[str, Any]]) -> str:
    from skgearfault.report._summary import name_findings

    return name_findings(findings)


def _filled_table(header: Sequence[str], rows: Sequence[Sequence[Any]], n_text: int) -> None:
    """A table without its empty columns."""
    kept = [k for k in range(len(header)) if any(row[k] != "" for row in rows)]
    shown = ([row[k] for k in kept] for row in rows)
    table([header[k] for k in kept], shown, sum(k < n_text for k in kept))


def inspection(found: Any) -> None:
    say(f"Action: {found.action}. {found.advice}")
    if found.fs is None:
        say(f"{found.n_samples:,} samples. Nothing states the sampling rate: give it with --fs.")
    else:
        length = f"{found.n_samples:,} samples, {found.n_samples / found.fs:.3g} s"
        say(f"{length} at {found.fs:g} Hz (from {found.fs_source}).")
    if found.found_rpm is not None:
        say(f"Shaft speed: {found.rpm:.1f} rpm as stated, {found.found_rpm:.1f} rpm by its lines.")
    elif found.rpm is not None:
        say(f"Shaft speed: {found.rpm:.1f} rpm.")
    figures = {
        "Mean": found.mean,
        "Std": found.std,
        "Peak": found.peak,
        "Kurtosis": found.kurtosis,
        "Crest factor": found.crest_factor,
        "Velocity RMS (mm/s)": found.velocity_rms_mm_s,
    }
    sensors = ["working" if status == "ok" else status.replace("_", " ") for status in found.status]
    columns = [found.numbers, found.names, sensors, found.units]
    columns += [list(map(_number, values)) for values in figures.values()]
    _filled_table(
        ["Channel", "Name", "Sensor", "Unit", *figures], list(zip(*columns, strict=True)), 4
    )
    if found.zone:
        say(f"Its velocity is in zone {found.zone}.")
    for number, lines in zip(found.numbers, found.lines, strict=True):
        named = [
            f"{line['hertz']:.1f} Hz" + f" ({line['name']})" * bool(line["name"]) for line in lines
        ]
        if named:
            say(f"Strongest lines of channel {number}: {', '.join(named)}.")
    if found.findings:
        rows = [
            [
                row["part"],
                row["fault"],
                ", ".join(f"{order:.2f}" for order in row["lines_found"][:4]),
                row["channel"],
                f"{row['strength']:.1f}",
            ]
            for row in found.findings
        ]
        say("")
        table(["Part", "Fault", "Lines found (orders)", "Channel", "Times the threshold"], rows, 3)
    if found.unexplained:
        rows = [
            [f"{row['order']:.3f}", f"{row['hertz']:.4g}", row["channel"], f"{row['strength']:.1f}"]
            for row in found.unexplained
        ]
        say("")
        table(["Unexplained impacts (order)", "Hertz", "Channel", "Times the threshold"], rows)
    say(*found.notes, found.summary)


def evaluation(score: Any) -> None:
    rows = (
        [
            row["label"],
            f"{row['recall']:.1%}",
            f"{row['precision']:.1%}",
            row["windows"],
            row["recordings"],
        ]
        for row in score.per_class
    )
    table(["Class", "Recall", "Precision", "Windows", "Recordings"], rows)
    say("Confusion matrix: windows by true class (rows) and predicted class (columns)")
    numbered = list(enumerate(zip(score.classes, score.confusion, strict=True), 1))
    table(
        ["", *(str(k) for k, _ in numbered)], ([f"{k} {name}", *row] for k, (name, row) in numbered)
    )
    say(*score.notes, f"Split: {score.split}.", score.summary())


def ranking(found: Any) -> None:
    rows = (
        [
            name,
            f"{row.balanced_accuracy:.1%}",
            f"{row.low:.0%} to {row.high:.0%}",
            *((f"{abs(row.difference):.1%}", f"{row.p_adjusted:.2g}") if place else ("", "")),
        ]
        for place, (name, row) in enumerate(found.iterrows())
    )
    table(["Method", "Balanced accuracy", "95% interval", "Behind the best", "p"], rows)
    say(
        "p is from a paired test over recordings, corrected for the number of methods.",
        f"Split: {found.attrs['split']}.",
    )


def verdicts(results: Sequence[Any]) -> None:
    rows = [
        [
            v.file,
            v.action,
            v.verdict or "-",
            v.status,
            _parts(v.findings),
            v.zone or "",
            f"{v.confidence:.0%}" if v.status == "ok" else "",
            f"{v.agreement:.0%} of {v.n_windows}" if v.status == "ok" else "",
            _number(v.change, ".1f"),
        ]
        for v in results
    ]
    _filled_table(
        [
            "File",
            "Action",
            "Verdict",
            "Status",
            "Part",
            "Zone",
            "Confidence",
            "Agreement",
            "Change",
        ],
        rows,
        6,
    )
    for v in results:
        said = [v.message] if v.action == "none" else [v.advice, v.message]
        if any(said) and v.status != "error":
            say(f"{v.file}: {' '.join(said).strip()}")


def trend(found: Any) -> None:
    """One row for each run of snapshots in the same state, and with the same action."""
    say(f"Action: {found.action}. {found.summary()}", "")
    rows = []
    for kind, points in groupby(found.points, key=lambda point: (point.action, point.state)):
        worst = max(run := list(points), key=lambda point: point.change or 0)
        span = [
            p.file if p.time is None else str(p.time).replace("T", " ") for p in (run[0], run[-1])
        ]
        zone, change = max(p.zone or "" for p in run), _number(worst.change, ".1f")
        rows.append([*span, *kind, _parts(worst.findings), zone, len(run), change])
    header = ["From", "To", "Action", "State", "Part", "Zone", "Snapshots", "Greatest change"]
    _filled_table(header, rows, 6)


def route(entries: Sequence[Any]) -> None:
    counts = Counter(entry.action for entry in entries)
    say(", ".join(f"{count} {action}" for action, count in counts.items()) + ".", "")
    rows = [
        [
            entry.machine,
            entry.action,
            _parts(entry.findings),
            entry.zone or "",
            ""
            if entry.time is None
            else str(entry.time).replace("T", " ").removesuffix(" 00:00:00"),
            _number(entry.change, ".1f"),
        ]
        for entry in entries
    ]
    _filled_table(["Machine", "Action", "Part", "Zone", "Last recording", "Change"], rows, 5)
    say(*(f"{entry.machine}: {entry.message}" for entry in entries if entry.action != "none"))
