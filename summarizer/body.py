"""Finds a page's main text. `readBody` in the tag is the browser's side of this file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import soupsieve
from bs4.element import NavigableString, PageElement, PreformattedString, Tag

from summarizer.rules import RULES

_UNREAD_TAGS = frozenset(RULES.unread_tags.split(","))
_UNREAD = f"{RULES.unread},[contenteditable]:not([contenteditable=false])"  # the browser's :read-write
_FURNITURE_TAGS = frozenset(RULES.furniture_tags.split(","))
_HEADING_TAGS = frozenset(RULES.heading_tags.split(","))
_FURNITURE_NAMES = re.compile(RULES.furniture_names, re.IGNORECASE)
# The browser asks for computed styles; without style sheets, inline ones are all there is to go by.
_HIDING_STYLE = re.compile(
    r"(?:^|;)\s*(?:display\s*:\s*none|(?:content-)?visibility\s*:\s*(?:hidden|collapse)"
    r"|opacity\s*:\s*0[.0]*(?![.\d]))",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Body:
    passages: list[tuple[str, int]]  # the main text, each piece with its weight
    headings: list[tuple[str, int]]  # each with its level
    length: int  # of the visible text, less menus and footers


@dataclass(slots=True)
class _Box:
    """Named like furniture ("sidebar"), but with prose. It may yet wrap the article ("has-sidebar")."""

    parent: "_Box | None"
    length: int = 0


@dataclass(frozen=True, slots=True)
class _Context:
    link: bool = False
    main: bool = False
    box: _Box | None = None
    heading: list[str] | None = None


@dataclass(slots=True)
class _Walk:
    unread: set[int]
    main: set[int]
    around_landmark: set[int]
    around_prose: set[int]
    boxes: list[_Box] = field(default_factory=list)
    headings: list[tuple[list[str], int, _Context]] = field(default_factory=list)

    def enter(self, element: Tag, outer: _Context) -> _Context | None:
        """The context of an element's children, or None if they must not be read."""
        name = element.name
        if name in _UNREAD_TAGS or id(element) in self.unread or _is_hidden(element):
            return None
        context = outer
        if id(element) not in self.around_landmark:
            if name in _FURNITURE_TAGS:
                return None
            if _FURNITURE_NAMES.search(" ".join(str(element.get(k, "")) for k in ("class", "id", "role"))):
                if id(element) not in self.around_prose:
                    return None
                self.boxes.append(_Box(context.box))
                context = replace(context, box=self.boxes[-1])
        if name == "a":
            context = replace(context, link=True)
        if id(element) in self.main:
            context = replace(context, main=True)
        if name in _HEADING_TAGS:
            heading: list[str] = []
            context = replace(context, heading=heading)
            self.headings.append((heading, int(name[1]), context))
        return context


def read_body(root: Tag) -> Body:
    around_prose = _around(parent for one in soupsieve.select(RULES.prose, root) if (parent := one.parent))
    around_landmark = _around([root, *soupsieve.select(RULES.landmark, root)])
    walk = _Walk(_select(_UNREAD, root), _select(RULES.main, root), around_landmark, around_prose)
    pieces: list[tuple[str, _Context]] = []
    length = 0
    pending: list[tuple[PageElement, _Context]] = [(root, _Context())]
    for _ in range(RULES.caps.nodes):
        if not pending or length >= RULES.caps.text:
            break
        node, context = pending.pop()
        if isinstance(node, Tag):
            if inner := walk.enter(node, context):
                pending.extend((child, inner) for child in reversed(_shown_children(node)))
        elif _is_text(node) and (text := " ".join(str(node).split())[: RULES.caps.text]):
            pieces.append((text, context))
            length += len(text)
            if context.box:
                context.box.length += len(text)
            if context.heading is not None and not context.link:
                context.heading.append(text)
    for box in reversed(walk.boxes):
        if box.parent:
            box.parent.length += box.length

    def is_content(context: _Context) -> bool:
        return not context.box or context.box.length > max(length / 2, RULES.caps.wrapper)

    return Body(
        [(text, (1 if c.link else 2) * (2 if c.main else 1)) for text, c in pieces if is_content(c)],
        [(" ".join(heading), level) for heading, level, context in walk.headings if is_content(context)],
        length,
    )


def _shown_children(element: Tag) -> list[PageElement]:
    if element.name == "details" and not element.has_attr("open"):
        return list(element.find_all("summary", recursive=False))
    return element.contents


def _is_text(node: PageElement) -> bool:
    return isinstance(node, NavigableString) and not isinstance(node, PreformattedString)


def _is_hidden(element: Tag) -> bool:
    closed = element.name == "dialog" and not element.has_attr("open")
    return closed or bool(_HIDING_STYLE.search(str(element.get("style", ""))))


def _select(selector: str, root: Tag) -> set[int]:
    return {id(element) for element in soupsieve.select(selector, root.parent or root)}


def _around(elements: Iterable[Tag]) -> set[int]:
    """The elements, and all that contain one."""
    found: set[int] = set()
    for innermost in elements:
        element: Tag | None = innermost
        while element is not None and id(element) not in found:
            found.add(id(element))
            element = element.parent
    return found
