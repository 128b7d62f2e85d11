"""PromptTap shows what a coding agent really sends to its model."""

__version__ = "0.1.0"
__all__ = [
    "Message",
    "PromptTapError",
    "Request",
    "Run",
    "Tool",
    "ToolCall",
    "ToolResult",
    "Usage",
    "load",
]

# Every launch imports this module, so it imports nothing, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from prompttap.checks.api import Message, Request, Run, Tool, ToolCall, ToolResult, Usage, load
    from prompttap.model.errors import PromptTapError
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'prompttap' has no attribute {name!r}")
        from prompttap.checks import api
        from prompttap.model import errors

        return getattr(errors if name == "PromptTapError" else api, name)
