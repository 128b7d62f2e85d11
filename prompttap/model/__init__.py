"""The data that every layer shares. No I/O.

Import from the submodules: launching needs only `errors` and `http`, and pays for no more.
"""
