"""The JSON shapes that the API, the exports and the reports share: see `web/static/types.d.ts`.

Captured values leave here only as strings, so that no odd number or nesting reaches the page.
"""
