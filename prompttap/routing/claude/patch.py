"""Patches Claude's local settings for one run.

The order is journal, git exclusion, patch, and the reverse to undo. Each step of undoing can be
repeated, or taken for a step that never happened, so one routine serves an exit and a kill alike.
"""

import os
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from prompttap.routing.claude import files, git, journal, marker
from prompttap.routing.claude.checkout import is_ours
from prompttap.routing.claude.document import parse, parse_accepted
from prompttap.routing.claude.instances import is_read_by_another
from prompttap.routing.claude.journal import Journal, Record
from prompttap.routing.claude.settings import Settings, Unpatchable
from prompttap.routing.route import RouteRequest
from prompttap.routing.state_dir import home, state_dir

RELEASE_SECONDS = 3.0
"""Claude reads a changed file once it has been still for over a second."""


@contextmanager
def patched(
    settings: Settings, changes: Mapping[str, str], release: dict[str, str], request: RouteRequest
) -> Iterator[None]:
    """`release` holds the values that set another Claude free. Raises Unpatchable."""
    file = Path(os.path.realpath(settings.local_file))
    with ExitStack() as stack:
        try:
            path = journal.path_for(file, state_dir(request.environ))
            held = stack.enter_context(journal.locked(path))
            if held is None or held.read():
                raise Unpatchable(f"another PromptTap holds {file}")
            stack.callback(_undo, held, request)
            _apply(file, held, settings.config_dir, changes, release, request)
        except OSError as error:
            raise Unpatchable(f"{error.filename or file} is unusable: {error.strerror}") from error
        except ValueError as error:
            raise Unpatchable(f"{file} is invalid: {error}") from error
        yield


def heal(path: Path, request: RouteRequest) -> None:
    """Undoes the patch that this journal describes, if its tap is dead."""
    with journal.locked(path) as held:
        if held and (record := held.read()):
            request.tell(f"undoing the patch that a killed run left in {record.file}")
            _undo(held, request)


def _apply(
    file: Path,
    held: Journal,
    config_dir: Path,
    changes: Mapping[str, str],
    release: dict[str, str],
    request: RouteRequest,
) -> None:
    exclusion = git.needed_exclusion(file, request.environ)
    if is_read_by_another(file, config_dir, home(request.environ)):
        raise Unpatchable(f"another Claude is running on {file}")
    original = files.read(file)
    if original is not None:
        _require_replaceable(file)
        original = marker.remove(original)  # A patch whose journal is lost.
    env = parse_accepted(original or b"").get("env", {})
    held.write(
        Record(
            file=str(file),
            original=None if original is None else original.decode("latin-1"),
            made_folder=not file.parent.exists(),
            description=marker.describe(env, changes),
            release=release,
            config_dir=str(config_dir),
            exclude_file=str(exclusion.file) if exclusion else None,
            exclude_made=exclusion.missing if exclusion else [],
        )
    )
    if exclusion:
        exclusion.add()
    file.parent.mkdir(exist_ok=True)
    files.replace(file, marker.apply(original or b"", changes))


def _require_replaceable(file: Path) -> None:
    status = file.stat()
    if not (status.st_mode & stat.S_IWUSR and os.access(file, os.W_OK)):
        raise Unpatchable(f"{file} is read-only")
    if status.st_nlink > 1 or not is_ours(file):
        raise Unpatchable(f"rewriting {file} would change its owner or break a hard link")


def _undo(held: Journal, request: RouteRequest) -> None:
    """A failure keeps the journal, for the next launch to try again."""
    record = held.read()
    if record is None:
        return
    file = Path(record.file)
    try:
        existed = file.exists()
        if not file.parent.parent.exists():
            request.tell(
                f"{file} has gone. If it was moved, run `prompttap claude` there to mend it"
            )
        if is_read_by_another(file, Path(record.config_dir), home(request.environ)):
            _release(file, record, request)
        files.replace(file, _restored(file, record, existed))
        if record.made_folder:
            with suppress(OSError):  # It has gained other files.
                file.parent.rmdir()
        if record.exclude_file:
            git.remove_exclusion(Path(record.exclude_file), record.exclude_made)
        held.write(None)
    except OSError as error:
        request.tell(f"cannot restore {file} ({error.strerror}); the next launch will try again")


def _release(file: Path, record: Record, request: RouteRequest) -> None:
    """A running Claude keeps a variable that is removed, but follows one that changes."""
    with suppress(ValueError, FileNotFoundError):
        data = marker.remove(files.read(file) or b"", record.description)
        ours = {k: v for k, v in record.release.items() if k not in parse(data).get("env", {})}
        files.replace(file, marker.apply(data, ours))
        request.tell("waiting for another Claude to let go of this tap")
        time.sleep(RELEASE_SECONDS)


def _restored(file: Path, record: Record, existed: bool) -> bytes | None:
    """The original bytes, unless someone else has changed what the file says."""
    data = files.read(file)
    if data is None:
        return None
    original = None if record.original is None else record.original.encode("latin-1")
    before = parse(original or b"")
    data = marker.remove(data, record.description, keep_env="env" in before)
    with suppress(ValueError):
        now = {"env": {}, **parse(data)}
        if not existed and now == {"env": {}}:
            return None
        if now == {"env": {}, **before}:
            return original
    return data
