"""Every rule that a rules file can state. A new one is a function and a line here."""

from prompttap.checks.rules import budget, parameters, system, text, tools
from prompttap.checks.rules.rule import Rule


def _text_rules(table: str, area: text.Area) -> list[Rule]:
    return [
        Rule(f"{table}.contains", lambda value: text.required(text.literal(area, value))),
        Rule(f"{table}.matches", lambda value: text.required(text.regular(area, value))),
        Rule(f"{table}.not_contains", lambda v: text.forbidden(text.literal(area, v)), True),
        Rule(f"{table}.not_matches", lambda v: text.forbidden(text.regular(area, v)), True),
    ]


_ALL = (
    *(rule for table, area in text.AREAS.items() for rule in _text_rules(table, area)),
    Rule("system.equals", system.equals),
    Rule("system.count", system.count),
    Rule("tools.required", tools.required),
    Rule("tools.allowed", tools.allowed),
    Rule("tools.forbidden", tools.forbidden, everywhere=True),
    Rule("parameters.required", parameters.required),
    Rule("parameters.equals", parameters.equals),
    Rule("parameters.allowed", parameters.allowed),
    Rule("parameters.forbidden", parameters.forbidden, everywhere=True),
    Rule("budget.max_requests", budget.max_requests, everywhere=True),
    Rule("budget.max_request_bytes", budget.max_request_bytes, everywhere=True),
    Rule("budget.max_input_tokens", budget.max_input_tokens, everywhere=True),
    Rule("budget.max_total_tokens", budget.max_total_tokens, everywhere=True),
)
RULES = {rule.name: rule for rule in _ALL}
