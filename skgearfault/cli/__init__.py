"""The command line: parse arguments, call one workflow, print."""

from skgearfault.cli._commands import main

__all__ = ["main"]
