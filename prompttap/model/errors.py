"""Failures that are the user's to fix, as opposed to faults of ours."""


class PromptTapError(Exception):
    """Its message is one line that names the cause; the command line prints it and exits."""

    def __init__(self, message: str, exit_code: int = 2) -> None:
        super().__init__(message)
        self.exit_code = exit_code


class Unroutable(Exception):
    """A request has no upstream that is known to be right. It is refused, never guessed."""
