"""Options that several commands share. Nothing heavy is imported until one is used."""

import re
from collections.abc import Callable
from typing import Any

import click

POSITIVE = click.FloatRange(0, 1e12, min_open=True)


def _channel(text: str) -> int | str:
    return int(text) if text.strip().isdecimal() else text.strip()


def _channels(text: str) -> list[int | str]:
    return [_channel(part) for part in text.split(",")]


def _gearbox(text: str) -> Any:
    from skgearfault.kinematics import GearTrain, Planetary

    stages = [tuple(map(int, re.findall(r"\d+", stage))) for stage in text.split(",")]
    try:
        if len(stages) == 1 and len(stages[0]) in (3, 4):
            return Planetary(*stages[0])  # type: ignore[arg-type]
        if all(len(stage) == 2 for stage in stages):
            return GearTrain(stages)  # type: ignore[arg-type]
    except ValueError as error:
        raise click.BadParameter(str(error)) from error
    raise click.BadParameter(
        "Write stages as 32:96,48:80, or a planetary one as sun:planet:ring:planets."
    )


_OPTIONS: dict[str, dict[str, Any]] = {
    "--method": {
        "type": click.Choice(["default", "rlmd-pnn", "sdae-kelm"], case_sensitive=False),
        "default": "default",
        "help": "The default is the most accurate.",
    },
    "--test-on": {"metavar": "COLUMN", "help": "Hold out each value of this index column in turn."},
    "--fs": {"type": POSITIVE, "metavar": "HZ", "help": "Sampling rate, if the files state none."},
    "--rpm": {"type": POSITIVE, "metavar": "RPM", "help": "Speed of the input shaft."},
    "--channels": {
        "type": _channels,
        "metavar": "0,1",
        "help": "Vibration channels: numbers from 0, or names.",
    },
    "--tacho": {
        "type": _channel,
        "metavar": "CHANNEL",
        "help": "The channel with tachometer pulses.",
    },
    "--pulses-per-rev": {
        "type": click.IntRange(1),
        "metavar": "N",
        "help": "Tachometer pulses in a revolution.",
    },
    "--window": {
        "type": int,
        "metavar": "SAMPLES",
        "help": "Window length; by default about 0.4 s.",
    },
    "--teeth gearbox": {
        "type": _gearbox,
        "metavar": "32:96,48:80",
        "help": "Teeth of each stage, or sun:planet:ring:planets, to mark in reports.",
    },
    "--seed": {
        "type": click.IntRange(0, 2**32 - 1),
        "default": 0,
        "metavar": "N",
        "help": "Random seed.",
    },
    "--jobs n_jobs": {
        "type": int,
        "default": -1,
        "metavar": "N",
        "help": "Cores to use; by default all.",
    },
    "--report": {"metavar": "FILE.html", "help": "Write a self-contained report."},
    "--json as_json": {"is_flag": True, "help": "Print JSON alone."},
}
READING = ("--fs", "--rpm", "--channels", "--tacho", "--pulses-per-rev")
LEARNING = ("--method", "--test-on", *READING, "--window", "--seed", "--jobs", "--report", "--json")


def shared(*flags: str) -> Callable[[Any], Any]:
    """Give a command these of the shared options, in this order."""

    def decorate(command: Any) -> Any:
        for flag in reversed(flags):
            (key,) = (key for key in _OPTIONS if key.split()[0] == flag)
            command = click.option(*key.split(), **_OPTIONS[key])(command)
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were set, so that the workflow's own defaults apply to the rest."""
    return {name: value for name, value in options.items() if value is not None}
