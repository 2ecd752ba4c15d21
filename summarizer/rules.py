"""The rules for reading a page. `npm run build` compiles the same `rules.json` into the tag."""

from importlib.resources import files

import msgspec


class Caps(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """Sizes in UTF-8 bytes, up to `terms_floor`; the rest are explained below."""

    url: int
    lang: int
    title: int
    description: int
    keywords: int
    headings: int
    summary: int
    terms_floor: int
    term: int  # characters in a word
    nodes: int  # DOM nodes visited
    text: int  # characters read
    wrapper: int  # characters that a box named like furniture must hold to count as the page itself


class Rules(msgspec.Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    unread_tags: str
    unread: str
    furniture_tags: str
    furniture_names: str
    main: str
    landmark: str
    prose: str
    heading_tags: str
    private: str
    meta: dict[str, list[str]]
    word: str  # by ranges, since a browser takes milliseconds to compile Unicode properties
    space: str
    secret: str  # the tag tries it only on text that has a digit or an "@"
    title_break: str
    share: float
    caps: Caps
    stop_words: str


RULES = msgspec.json.decode((files("summarizer") / "rules.json").read_bytes(), type=Rules)
