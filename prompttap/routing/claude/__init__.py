"""Routes Claude Code: by a patch to its local settings, or by `--settings` where a patch would
harm or miss. docs/routing.md gives the reason for each choice.
"""

from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, suppress

from prompttap.routing.arguments import Arguments
from prompttap.routing.claude import git, marker
from prompttap.routing.claude.backend import FIRST_PARTY, Backend, choose_backend
from prompttap.routing.claude.flag import settings_flag
from prompttap.routing.claude.patch import patched
from prompttap.routing.claude.settings import Settings, Unpatchable, read_settings
from prompttap.routing.claude.shell import untapped_shell
from prompttap.routing.environment import STAND_IN_KEY, loopback_bypass
from prompttap.routing.route import Route, RouteRequest
from prompttap.routing.uncaptured import Uncapturable, tap_or_leave

_CLIENT = "Claude Code"
_MISS_HINT = "a policy or an invalid settings file overrode the base URL: see `claude doctor`"
_NO_MODEL_OPTIONS = ("-h", "--help", "-v", "--version")
_NO_MODEL_COMMANDS = {"auth", "doctor", "install", "mcp", "plugin", "setup-token", "update"}
_ELSEWHERE_OPTIONS = ("--bg", "--background", "--cloud", "--environment", "--desktop", "--tmux")
_ELSEWHERE_COMMANDS = ("agents", "attach", "respawn", "remote-control")


def route(request: RouteRequest) -> AbstractContextManager[Route]:
    request = request._replace(environ=marker.outside_any_tap(request.environ))
    return tap_or_leave(_CLIENT, "claude", request, _tap)


def _tap(program: str, request: RouteRequest, stack: ExitStack) -> Route:
    arguments = Arguments.split(request.args)
    _require_foreground(arguments)
    settings = read_settings(arguments, request)
    backend = choose_backend(settings, request)
    changes = backend.changes | loopback_bypass(settings.env) | _stand_ins(request)
    ours, notices = [], []
    if not settings.managed_by_host:
        try:
            _require_patch_to_win(settings, changes, request)
            release = {name: settings.env.get(name, "") for name in backend.routing_names}
            # Other Claudes read the file, and some of them may have another upstream.
            shared = {name: value for name, value in changes.items() if name != FIRST_PARTY}
            stack.enter_context(patched(settings, shared, release, request))
        except Unpatchable as reason:
            _require_policy_to_hold(backend, reason)
            ours = stack.enter_context(settings_flag(settings.flag, changes, request.environ))
            arguments = arguments.without("--settings")
            if not request.offline:
                notices = [f"routing with --settings, because {reason}"]
            if isinstance(reason, git.Tracked):
                notices += git.offer_to_ignore(reason, request)
    if request.reveal_thinking and not arguments.find("--thinking-display"):
        ours += ["--thinking-display", "summarized"]
    env = _child_env(request, settings, backend, changes)
    if not request.upstream:  # Otherwise the user has asked that nothing go anywhere else.
        with suppress(OSError):
            env |= stack.enter_context(
                untapped_shell(backend.changes, settings.env, request.environ)
            )
    is_errand = (
        arguments.find(*_NO_MODEL_OPTIONS) or set(arguments.options[:1]) & _NO_MODEL_COMMANDS
    )
    return Route(
        client=_CLIENT,
        argv=[program, *ours, *arguments.options, *arguments.rest],
        env=env,
        resolve=backend.resolve,
        upstreams=[backend.upstream],
        client_env=_as_the_relay_reads_it(settings.env),
        notices=notices,
        miss_hint="" if is_errand else _MISS_HINT,
        reveals_thinking=request.reveal_thinking,
    )


def _require_foreground(arguments: Arguments) -> None:
    """A session that outlives the command would be left with a dead URL."""
    command = next((word for word in arguments.options[:1] if word in _ELSEWHERE_COMMANDS), None)
    if word := command or arguments.find(*_ELSEWHERE_OPTIONS):
        raise Uncapturable(f"with `{word}` the session runs outside this command")


def _require_patch_to_win(
    settings: Settings, changes: Mapping[str, str], request: RouteRequest
) -> None:
    if request.offline or request.supplies_key:
        raise Unpatchable("another Claude must not pick up this run's key")
    if settings.local_ignored_by:
        raise Unpatchable(f"{settings.local_ignored_by} makes Claude ignore its local settings")
    if settings.flag and settings.flag.is_spent:
        raise Unpatchable("your own --settings can be read only once")
    if settings.flag and (outranked := sorted(settings.flag.env.keys() & changes)):
        raise Unpatchable(f"your own --settings sets {outranked[0]}")


def _require_policy_to_hold(backend: Backend, reason: Unpatchable) -> None:
    if backend.is_anthropic and not backend.first_party:
        raise Uncapturable(
            f"{reason}, and with {FIRST_PARTY} turned off, --settings would drop managed policy"
        )


def _stand_ins(request: RouteRequest) -> dict[str, str]:
    """A token, unlike a new API key, raises no dialog, and it overrides a stored login."""
    variables: dict[str, str] = {}
    if request.offline or request.supplies_key:
        variables |= {"ANTHROPIC_AUTH_TOKEN": STAND_IN_KEY, "ANTHROPIC_API_KEY": ""}
    if request.offline:
        variables["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        variables["CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL"] = "1"
        variables["CLAUDE_CODE_GATEWAY_HINT_HEADERS"] = "1"
    return variables


def _as_the_relay_reads_it(env: Mapping[str, str]) -> Mapping[str, str]:
    """Claude sends both schemes to the first proxy that it finds."""
    names = ("https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY")
    proxy = next(filter(None, map(env.get, names)), None)
    return {**env, "https_proxy": proxy, "http_proxy": proxy} if proxy else env


def _child_env(
    request: RouteRequest, settings: Settings, backend: Backend, changes: Mapping[str, str]
) -> dict[str, str]:
    """Repeats the changes, for Claude drops a whole settings file over one value that it dislikes.

    A gateway named in such a file must be dropped with it, and a base URL in the environment costs
    the managed policy where the first-party variable is off.
    """
    from_file = settings.sets(backend.variable) and not request.upstream
    if from_file or (backend.is_anthropic and not backend.first_party):
        repeated = {name: changes[name] for name in changes.keys() - backend.routing_names}
    else:
        repeated = dict(changes)
    env = {**request.environ, **repeated}
    if not request.upstream:
        env[marker.OUTER] = marker.describe(request.environ, backend.changes)
    return env
