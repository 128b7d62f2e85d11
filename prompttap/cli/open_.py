import typer

from prompttap.cli.root import invocation
from prompttap.launch import registry
from prompttap.launch.browser import open_browser
from prompttap.launch.console import say
from prompttap.model.errors import PromptTapError


def command(context: typer.Context) -> None:
    """Open the dashboard of a running tap, and print its URL."""
    options = invocation(context).options
    try:
        taps = [tap for tap in registry.running_taps() if options.port in (None, tap.port)]
    except OSError as error:
        raise PromptTapError(f"cannot look for running taps: {error}", 1) from error
    if not taps:
        raise PromptTapError(
            f"no tap is running{f' on port {options.port}' if options.port else ''}", 1
        )
    chosen = registry.nearest(taps, options.project)
    typer.echo(chosen.url)
    open_browser(chosen.url)
    for tap in taps:
        if tap is not chosen:
            say(f"also running, with --port {tap.port}: {tap.title} in {tap.project}")
