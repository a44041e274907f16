"""Dicts that cannot grow without end."""


def put[K, V](entries: dict[K, V], key: K, value: V, most: int) -> None:
    """Make this the newest entry, and drop the oldest if there are too many."""
    entries.pop(key, None)
    entries[key] = value
    if len(entries) > most:
        del entries[next(iter(entries))]
