"""The project's own extension, of which each side has a build."""

from work import native

from ._units import repeating

_TEXT = bytes(range(256)) * 8

time_checksum = repeating("checksum", lambda: native.checksum(_TEXT))
time_collatz = repeating("collatz", lambda: native.collatz(100))
time_short_call = repeating("short_call", lambda: native.checksum(b"a"))
