"""Options that several commands share. Nothing heavy is imported until one is used."""

import sys
from collections.abc import Callable
from typing import Any

import click

from skgearfault.exceptions import MachineError

POSITIVE = click.FloatRange(0, 1e12, min_open=True)


def _channel(text: str) -> int | str:
    return int(text) if text.strip().isdecimal() else text.strip()


def _channels(text: str) -> list[int | str]:
    return [_channel(part) for part in text.split(",")]


def _teeth(text: str) -> Any:
    from skgearfault.kinematics import Machine

    try:
        return Machine.from_teeth(text)
    except MachineError as error:
        raise click.BadParameter(str(error)) from error


def _importable(text: str) -> str:
    """A user's own module may be in the working folder, as it may with ``python -m``."""
    if (":" in text or "." in text) and "" not in sys.path:
        sys.path.append("")
    return text


def _methods(text: str) -> list[str]:
    return [_importable(part.strip()) for part in text.split(",")]


_OPTIONS: dict[str, dict[str, Any]] = {
    "--method methods": {
        "type": _methods,
        "multiple": True,
        "metavar": "NAME",
        "help": "default, rlmd-pnn, sdae-kelm, or module:name for your own classifier.",
    },
    "--target": {"metavar": "COLUMN", "help": "The index column with the label; by default label."},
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
        "help": "The channel with tachometer pulses, or with rpm.",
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
    "--machine": {"metavar": "FILE.toml", "help": "The machine's stages, bearings and sensors."},
    "--teeth gearbox": {
        "type": _teeth,
        "metavar": "32:96,48:80",
        "help": "Short for --machine: teeth of each stage, or sun:planet:ring:planets.",
    },
    "--persistence": {
        "type": click.IntRange(1),
        "metavar": "N",
        "help": "Changed snapshots that raise the alarm; by default 3.",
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
    "--output -o": {"required": True, "metavar": "MODEL", "help": "The model file to write."},
    "--overwrite": {"is_flag": True, "help": "Replace MODEL if it exists."},
    "--trust trusted": {
        "type": _importable,
        "multiple": True,
        "metavar": "MODULE:NAME",
        "help": "Let the model hold this class or function of your own.",
    },
    "--strict": {"is_flag": True, "help": "Exit with code 3 unless the machine is found sound."},
    "--csv as_csv": {"is_flag": True, "help": "Print CSV alone."},
    "--json as_json": {"is_flag": True, "help": "Print JSON alone."},
}
READING = ("--fs", "--rpm", "--channels", "--tacho", "--pulses-per-rev")
GEOMETRY = ("--machine", "--teeth")
WRITING = ("--output", "--overwrite")
LEARNING = ("--method", "--target", "--test-on", *GEOMETRY, *READING, "--window", "--seed")
RUNNING = ("--jobs", "--report", "--json")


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
