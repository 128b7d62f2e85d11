"""The one scrubber.

Bytes are scrubbed before they are parsed, so no diff, label, search or file can come upon a
secret, or cut one in two. A replacement never breaks the JSON around it.
"""
