"""The small JSON shapes that many views hold."""

from prompttap.insights.cost import Totals
from prompttap.model.document import Json
from prompttap.model.entry import Finding, Location
from prompttap.model.prompt import Usage


def usage_view(usage: Usage) -> Json:
    return {
        "input": usage.input,
        "fresh_input": usage.fresh_input,
        "cache_read": usage.cache_read,
        "cache_write_5m": usage.cache_write_5m,
        "cache_write_1h": usage.cache_write_1h,
        "output": usage.output,
        "reasoning": usage.reasoning,
    }


def totals_view(totals: Totals) -> Json:
    return {
        "requests": totals.requests,
        "usage": usage_view(totals.usage),
        "cost": totals.cost,
        "unpriced": totals.unpriced,
        "synthetic_requests": totals.synthetic_requests,
        "synthetic_cost": totals.synthetic_cost,
    }


def location_view(location: Location | None) -> Json | None:
    return location._asdict() if location else None


def finding_view(finding: Finding) -> Json:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "request": finding.request,
        "location": location_view(finding.location),
        "detail": finding.detail,
        "dollars": finding.dollars,
    }
