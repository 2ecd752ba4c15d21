"""A saved HTML page."""

import multiprocessing
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import starmap
from pathlib import Path

from adserver.errors import UserError
from adserver.files import MEGABYTE, read_bytes
from summarizer.html import Document, read_html
from summarizer.parsing import TooDeepError
from summarizer.urls import host_of

MAX_HTML_BYTES = 16 * MEGABYTE
_PAGES_A_PROCESS = 50  # fewer would not repay its start


def read_page_file(path: Path, url: str) -> Document:
    if not host_of(url):
        raise UserError(f"The page's URL must start with http:// or https://, unlike {url!r}")
    try:
        return read_html(read_bytes(path, MAX_HTML_BYTES), url)
    except TooDeepError as error:
        raise UserError(f"{path}: {error}") from None


def read_page_files(files: Sequence[tuple[Path, str]]) -> Iterator[Document]:
    """In order, from each one's path and URL. Many are read on every core."""
    if (processes := min(os.cpu_count() or 1, len(files) // _PAGES_A_PROCESS)) < 2:
        yield from starmap(read_page_file, files)
        return
    # Not forked, since the caller may have threads.
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        yield from pool.map(read_page_file, *zip(*files, strict=True))
