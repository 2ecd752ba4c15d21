"""How a file holds its rows, told from its first bytes."""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

from adserver.errors import UserError
from adserver.files import as_text
from adserver.inventory.containers.archives import unpack
from adserver.inventory.containers.delimited import read_delimited
from adserver.inventory.containers.json_document import read_json
from adserver.inventory.containers.json_lines import is_json_lines, read_json_lines
from adserver.inventory.containers.lines import first_characters
from adserver.inventory.containers.source import Source
from adserver.inventory.containers.xlsx import Workbook
from adserver.inventory.containers.xml_feed import read_xml_feed

_STRAY_NULS = 3  # databases leave one in a text now and then
_WEB_PAGE = re.compile(r"<!doctype html|<html", re.IGNORECASE)
_XML = re.compile(r"<[?!]|<(?:\w+:)?(?:rss|feed|RDF)\b|<\w[^<>]*>\s*<")
_JSON = re.compile(r'(?://.*+\s*+)*+(?:\[\s*(?:[\[\]{"/]|$)|\{\s*["}/])')


@contextmanager
def open_source(path: Path, mapped: Mapping[str, str]) -> Iterator[Source]:
    mapped = {field: header for field, header in mapped.items() if header}  # a form sends its blanks too
    with ExitStack() as stack:
        file = unpack(path, stack)
        if isinstance(file, ZipFile):
            yield stack.enter_context(closing(Workbook(file))).read(mapped)
            return
        text = stack.enter_context(as_text(file))
        start = first_characters(text)
        if not start:
            raise UserError("the file is empty")
        if start.count("\0") > _STRAY_NULS or start.startswith("%PDF"):
            raise UserError("not a text file or an .xlsx workbook; from a spreadsheet, save it as CSV UTF-8")
        if _WEB_PAGE.match(start):
            raise UserError("this is a web page, not a listing file")
        if _XML.match(start):
            yield read_xml_feed(file, mapped)
            return
        if is_json_lines(start):
            source = read_json_lines(text, mapped)
        elif _JSON.match(start):
            source = read_json(text, mapped)
        else:
            source = read_delimited(text, mapped)
        if text.encoding == "windows-1252":  # other Latin code pages look the same, so say what was assumed
            source = replace(source, container=f"{source.container} in Windows-1252")
        yield source
