"""A set-up that cannot be tapped is named, and the client then runs exactly as it would alone."""

from prompttap.model.errors import PromptTapError, Unroutable
from prompttap.model.http import Destination, RequestHead
from prompttap.routing.route import Route, RouteRequest


class Uncapturable(Exception):
    """Its message is the reason, as a clause."""


def untapped(client: str, program: str, request: RouteRequest, reason: Uncapturable) -> Route:
    if request.upstream:
        # Left alone, it would talk to a host that the user asked it not to.
        option = "--offline" if request.offline else "--upstream"
        raise PromptTapError(f"{option} cannot take effect: {reason}")

    async def refuse(_head: RequestHead) -> Destination:
        raise Unroutable(f"this run has no upstream: {reason}")

    return Route(
        client=client,
        argv=[program, *request.args],
        env=request.environ,
        resolve=refuse,
        upstreams=(),
        client_env=request.environ,
        notices=[f"{client} runs untapped: {reason}"],
        miss_hint=str(reason),
    )
