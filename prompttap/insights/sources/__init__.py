"""What is in my context, and what does each thing cost?"""

from prompttap.insights.sources.calls import describe_call
from prompttap.insights.sources.segments import Category, Segment, segments_of

__all__ = ["Category", "Segment", "describe_call", "segments_of"]
