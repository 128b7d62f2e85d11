"""The options that the commands share, and the bare form."""

from pathlib import Path
from typing import Annotated, NoReturn

import typer
from typer import Option

from prompttap import __version__, launch
from prompttap.launch import Options
from prompttap.routing.route import Router


class Invocation:
    def __init__(self, args: list[str]) -> None:
        self.args = args
        """What followed the first `--`."""
        self.options = Options()


def invocation(context: typer.Context) -> Invocation:
    found: Invocation = context.obj
    return found


def tap(context: typer.Context, router: Router, *, answers_health: bool = False) -> NoReturn:
    called = invocation(context)
    options = called.options._replace(answers_health=answers_health)
    raise typer.Exit(launch.run(router, options, called.args))


def options(
    context: typer.Context,
    port: Annotated[
        int | None,
        Option(
            "-p",
            "--port",
            min=0,
            max=65535,
            metavar="N",
            help="Port on 127.0.0.1. By default 8080, or a free one.",
        ),
    ] = None,
    project: Annotated[
        Path,
        Option(
            "-C",
            "--project",
            metavar="DIR",
            show_default=False,
            help="Run the agent in this directory.",
        ),
    ] = Path(),
    upstream: Annotated[
        str | None, Option(metavar="URL", help="Send all traffic to this base URL.")
    ] = None,
    yes: Annotated[bool, Option("-y", "--yes", help="Answer yes to any question.")] = False,
    open_browser: Annotated[
        bool, Option("-o", "--open", help="Open the dashboard in a browser.")
    ] = False,
    keep: Annotated[
        bool, Option("--keep", help="Keep the dashboard up after the agent exits.")
    ] = False,
    quiet: Annotated[bool, Option("--quiet", help="Print no banner and no summary.")] = False,
    save: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Save to a .jsonl, .json, .har or .html file. Repeatable."),
    ] = None,
    offline: Annotated[
        bool, Option("--offline", help="Answer from a stub: no upstream, no key.")
    ] = False,
    script: Annotated[
        Path | None, Option(metavar="FILE", help="The stub's replies, in order. Implies --offline.")
    ] = None,
    api_key: Annotated[
        str | None,
        Option(
            metavar="KEY",
            envvar="PROMPTTAP_API_KEY",
            help="Send this key to --upstream in place of the client's.",
        ),
    ] = None,
    reveal_thinking: Annotated[
        bool, Option("--reveal-thinking", help="Ask for summaries of the model's thinking.")
    ] = False,
    show_header: Annotated[
        list[str] | None, Option(metavar="NAME", help="Do not mask this header. Repeatable.")
    ] = None,
    version: Annotated[bool, Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """See what a coding agent really sends to its model.

    With no command, runs Claude Code. The agent's own arguments go after --, as in:
    prompttap claude -- --model sonnet
    """
    if version:
        typer.echo(f"prompttap {__version__}")
        raise typer.Exit
    invocation(context).options = Options(
        port=port,
        project=project,
        upstream=upstream,
        yes=yes,
        open_browser=open_browser,
        keep=keep,
        quiet=quiet,
        save=save or (),
        offline=offline,
        script=script,
        api_key=api_key,
        reveal_thinking=reveal_thinking,
        show_headers=frozenset(name.lower() for name in show_header or ()),
    )
    if context.invoked_subcommand is None:
        from prompttap.cli import claude

        claude.command(context)
