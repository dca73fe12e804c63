from ._units import repeating

time_objects = repeating("objects", lambda: [object() for _ in range(10)])
time_buffers = repeating("buffers", lambda: bytearray(20_000))
time_strings = repeating("strings", lambda: [str(n) for n in range(100)])
time_dicts = repeating("dicts", lambda: {n: (n,) for n in range(500)})
time_lists = repeating("lists", lambda: [[n, n] for n in range(6_000)])
