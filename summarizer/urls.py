"""What a URL says about its page."""

import re
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from summarizer.rules import RULES
from summarizer.text import clip, content_words, without_secrets

_ORIGIN = re.compile(r"[^/]{1,20}//[^/?#]{1,1000}(?![^/?#])")
_CAMEL_CASE = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z]{2})")
_PLUMBING = frozenset({"amp", "article", "articles", "asp", "aspx", "blog", "blogs", "htm", "html", "index"}
                      | {"jsp", "page", "php", "post", "posts", "shtml", "story", "wiki"})  # fmt: skip


def host_of(url: str) -> str:
    """The lower-case host of an http(s) URL, or "" for anything else."""
    origin = _ORIGIN.match(url)
    return _host_of_origin(origin[0]) if origin else ""


@lru_cache(maxsize=4096)
def _host_of_origin(origin: str) -> str:
    try:
        parts = urlsplit(origin)
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.scheme in ("http", "https") else ""


def public_url(url: str) -> str:
    """The URL less its credentials, query, fragment and anything in its path that looks private."""
    if not host_of(url):
        return ""
    parts = urlsplit(url)
    origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"
    return origin + clip(without_secrets(parts.path.partition(";")[0] or "/"), RULES.caps.url)


def page_path(url: str) -> str:
    """What tells a site's pages apart, whichever of its hosts serves them, and with any query."""
    return url.partition("#")[0].partition("?")[0].partition("//")[2].partition("/")[2].rstrip("/")


def url_words(url: str) -> tuple[str, ...]:
    """The words of a URL's path. Ids, dates and file endings say nothing."""
    return _path_words(page_path(url)[: RULES.caps.url - 1]) if host_of(url) else ()


@lru_cache(maxsize=2048)
def _path_words(path: str) -> tuple[str, ...]:
    words = content_words(_CAMEL_CASE.sub(" ", unquote(path)))
    return tuple(dict.fromkeys(word for word in words if word.isalpha() and word not in _PLUMBING))
