"""The dashboard: its guard, JSON API, live feed and static files."""

PREFIX = "/_prompttap"
"""Every other path on the port belongs to the relay."""
