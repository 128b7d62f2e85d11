from pathlib import Path
from typing import Annotated

import typer

from prompttap import launch
from prompttap.cli.root import invocation


def command(
    context: typer.Context, file: Annotated[Path, typer.Argument(help="A .jsonl capture or a HAR.")]
) -> None:
    """Show a saved capture in the dashboard, until Ctrl-C."""
    launch.view(file, invocation(context).options)
