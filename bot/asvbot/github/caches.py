"""The repository's Actions caches."""

from collections.abc import Callable

from asvbot.github.client import Access, explained

_PAGE = 100


def keep_newest(access: Access, repo: str, prefix: str, kind_of: Callable[[str], str]) -> list[str]:
    """Of those whose key has that start, one of each kind. Returns the keys that it deleted.

    A key of no kind is somebody else's.
    """
    call, path = access.connect().requester.requestJsonAndCheck, f"/repos/{repo}/actions/caches"
    query = {"key": prefix, "sort": "created_at", "direction": "desc", "per_page": _PAGE}
    kept, deleted = set(), []
    with explained("delete the older caches", "`actions: write`"):
        for cache in call("GET", path, query)[1]["actions_caches"]:
            kind = kind_of(cache["key"])
            if kind and (cache["ref"], kind) in kept:
                call("DELETE", f"{path}/{cache['id']}")
                deleted.append(cache["key"])
            kept.add((cache["ref"], kind))
    return deleted
