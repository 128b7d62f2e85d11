"""Bind, route, spawn, wait, restore. Only `services` and what it imports are heavy."""

from prompttap.launch.lifecycle import run, view
from prompttap.launch.options import Options

__all__ = ["Options", "run", "view"]
