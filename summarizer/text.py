"""Words, byte caps and scrubbing."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate, islice

from summarizer.rules import RULES

STOP_WORDS = frozenset(RULES.stop_words.split())
_SHORTEST_WORD = 3
_WORD = re.compile(RULES.word)
_SPACE = re.compile(RULES.space)
_SECRET = re.compile(RULES.secret, re.IGNORECASE)
_TITLE_BREAK = re.compile(RULES.title_break)
_NOT_ALPHANUMERIC = re.compile(r"^the |[^a-zß-\u1fff\u3040-\ud7ff0-9]")


def content_words(text: str) -> list[str]:
    """The lower-case words that can carry a subject, in order."""
    longest = RULES.caps.term
    words = _WORD.findall(text.lower())
    return [word for word in words if _SHORTEST_WORD <= len(word) <= longest and word not in STOP_WORDS]


def without_secrets(text: str) -> str:
    """Drop what looks like an email address, an account number or a token."""
    return _SECRET.sub("", text)


def tidy(text: str) -> str:
    return _SPACE.sub(" ", without_secrets(text)).strip(" ")


def clip(text: str, cap: int) -> str:
    """At most `cap` bytes, ending at a space where the text has one."""
    encoded = text.encode()
    if len(encoded) <= cap:
        return text
    space = encoded.rfind(b" ", 0, cap + 1)
    return encoded[: space if space > 0 else cap].decode(errors="ignore")


def fit(items: Iterable[str], cap: int) -> tuple[str, ...]:
    """The leading items that fit in `cap` bytes, with a byte between them."""
    kept = tuple(islice(items, cap + 1))
    if len(" ".join(kept).encode()) <= cap:  # as the tag sends them
        return kept
    ends = list(accumulate(len(item.encode()) + 1 for item in kept))
    return kept[: bisect_right(ends, cap + 1)]


def squash(name: str) -> str:
    """'The Daily Planet' and 'dailyplanet' compare equal."""
    return _NOT_ALPHANUMERIC.sub("", name.lower())


@lru_cache(maxsize=1024)
def site_names(host: str, declared: str = "") -> frozenset[str]:
    """The squashed forms in which a site is likely to sign its pages."""
    host = host.removeprefix("www.")
    labels = host.split(".")[:-1]
    # A subdomain often names the subject (cooking.example.com), and a short label is a suffix (co.uk).
    name = next((label for label in reversed(labels) if len(label) > 2 and label not in ("com", "org")), "")
    return frozenset({squash(host), squash(name), squash(declared)} - {""})


def without_site_name(title: str, names: frozenset[str]) -> str:
    if len(parts := _TITLE_BREAK.split(title)) == 1:
        return title
    kept = [part for part in parts if squash(part) not in names]
    return " - ".join(kept) if 0 < len(kept) < len(parts) else title
