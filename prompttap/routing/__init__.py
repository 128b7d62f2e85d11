"""Points a client at the proxy and tells the proxy where each request was meant to go.

This package is imported before the child starts, so it imports nothing slow at module level.
"""
