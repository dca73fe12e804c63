"""Which of one listing's parameter values are which of head's, where their texts differ."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from asvbot.measure.process.worker.messages import Entry
from asvbot.measure.suite.discovery import Listing

Axes = tuple[tuple[str, ...], ...]


def has_unmatched_values(listing: Listing, head: Listing) -> bool:
    """Whether some text may just be one that no two processes share."""
    return any(
        set(ours) - set(theirs) and set(theirs) - set(ours)
        for name, entry in listing.entries.items()
        if name in head.entries
        for ours, theirs in zip(entry.params, head.entries[name].params, strict=False)
    )


def in_heads_words(entry: Entry, head: Listing, head_again: Listing) -> Axes:
    """The entry's parameter values, each under the text that head has for it."""
    heads = head.entries.get(entry.name)
    if heads is None or len(heads.params) != len(entry.params):
        return entry.params
    again = head_again.entries.get(entry.name, heads).params
    columns = (entry.params, entry.param_kinds, heads.params, heads.param_kinds, again)
    return tuple(tuple(_renamed(*axis)) for axis in zip(*columns, strict=False))


def _renamed(
    texts: Sequence[str],
    kinds: Sequence[str],
    head_texts: Sequence[str],
    head_kinds: Sequence[str],
    head_texts_again: Sequence[str],
) -> Iterator[str]:
    own, heads, steady = set(texts), set(head_texts), set(head_texts_again)
    # What neither side shares with the other, by kind: `1.0` and `np.float64(1.0)`, say.
    ours: dict[str, list[str]] = defaultdict(list)
    theirs: dict[str, list[str]] = defaultdict(list)
    for text, kind in zip(texts, kinds, strict=True):
        ours[kind] += [text] * (text not in heads)
    for text, kind in zip(head_texts, head_kinds, strict=True):
        theirs[kind] += [text] * (text not in own and text in steady)
    same = {
        text: head_text
        for kind in ours
        if len(ours[kind]) == len(theirs[kind])
        for text, head_text in zip(ours[kind], theirs[kind], strict=True)
    }
    for position, text in enumerate(texts):
        # A temporary name or a random number is known only by its place.
        head_text = head_texts[position] if len(texts) == len(head_texts) else text
        is_unsteady = text not in heads and head_text not in steady and head_text not in own
        yield head_text if is_unsteady else same.get(text, text)
