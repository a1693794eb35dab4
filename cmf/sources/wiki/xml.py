"""The pages of a MediaWiki export, of any schema, as a stream."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import indexed_bzip2
from lxml import etree

from cmf.errors import CmfError
from cmf.sources.files import UNPACKING_ERRORS, File
from cmf.sources.wiki.titles import ARTICLE, Page, Site, language_code

MOST_PAGE_BYTES = 10_000_000  # libxml2's own limit on one text; MediaWiki allows 2 MiB
_TAGS = ("{*}mediawiki", "{*}siteinfo", "{*}page", "{*}revision")


class EndedEarly(CmfError):
    """The dump breaks off before its end. Every page before the break has been read."""


def _children(element: Any) -> dict[str, Any]:
    return {child.tag.rpartition("}")[2]: child for child in element if isinstance(child.tag, str)}


def _text(fields: dict[str, Any], name: str) -> str:
    return (fields[name].text or "") if name in fields else ""


@contextmanager
def _unpacked(file: File) -> Iterator[tuple[Any, Callable[[], int]]]:
    """Yield the stream, and a function that tells how many bytes of the file have been read.

    indexed_bzip2 is several times as fast as libbz2.
    """
    if not file.name.lower().endswith(".bz2"):
        with file.open() as (stream, raw):
            yield stream, raw.tell
        return
    with file.path.open("rb") as raw, indexed_bzip2.open(raw) as stream:
        yield stream, lambda: stream.tell_compressed() // 8


class Export:
    """An export yields its pages. Its `site` is complete by the time the first page is yielded."""

    def __init__(self, file: File, on_bytes: Callable[[int], None] = lambda count: None) -> None:
        self.file, self.site, self._on_bytes = file, Site(), on_bytes

    def _events(self) -> Iterator[tuple[str, Any]]:
        parser = etree.XMLPullParser(("start", "end"), tag=_TAGS, resolve_entities=False, no_network=True)
        position, quiet, started = 0, 0, False
        with _unpacked(self.file) as (stream, bytes_read):
            while chunk := stream.read1(2**16):
                try:
                    parser.feed(chunk if started else chunk.lstrip())
                    started = True
                finally:  # the pages before a fault still count
                    for event in parser.read_events():
                        quiet = 0
                        yield event
                if (quiet := quiet + len(chunk)) > 4 * MOST_PAGE_BYTES:
                    raise self._too_large()
                self._on_bytes(bytes_read() - position)
                position = bytes_read()
        parser.close()

    def _too_large(self) -> CmfError:
        return CmfError(
            f"'{self.file.name}' is past the limits of {MOST_PAGE_BYTES:,} bytes a page and 256 levels of XML."
        )

    def _read_site(self, element: Any) -> None:
        fields, site = _children(element), self.site
        site.name = _text(fields, "dbname") or _text(fields, "sitename")
        site.case_sensitive = _text(fields, "case").strip() == "case-sensitive"
        base = _text(fields, "base").strip()
        if base.startswith(("http://", "https://")):
            site.url = base.partition("title=")[0] + "title=" if "title=" in base else base.rpartition("/")[0] + "/"
        site.namespaces = {
            (entry.text or "").strip(): int(entry.get("key", 0)) for entry in element.iter("{*}namespace")
        }

    def _page(self, element: Any, text: str) -> Page:
        fields = _children(element)
        title, number = _text(fields, "title").strip(), _text(fields, "ns").strip()
        namespace, rest = self.site.split(title)
        namespace = int(number) if number else ARTICLE if namespace < -2 else namespace
        target = fields["redirect"].get("title") if "redirect" in fields else None
        return Page(namespace, title if namespace == ARTICLE else rest, target or self.site.redirect_in(text), text)

    def __iter__(self) -> Iterator[Page]:
        pages, reached, newest = 0, "", ("", "")  # newest: the latest revision's time and text
        try:
            for event, element in self._events():
                tag = element.tag.rpartition("}")[2]
                if event == "start":
                    if tag == "mediawiki":
                        if element.getroottree().docinfo.doctype:
                            raise CmfError(f"'{self.file.name}' has a DTD, which no dump has. Remove its <!DOCTYPE>.")
                        self.site.language = language_code(
                            element.get("{http://www.w3.org/XML/1998/namespace}lang", "")
                        )
                elif tag == "siteinfo":
                    self._read_site(element)
                elif tag == "revision":
                    fields = _children(element)
                    if _text(fields, "timestamp") >= newest[0]:
                        newest = _text(fields, "timestamp"), _text(fields, "text")
                    element.clear()
                elif tag == "page":
                    page, newest = self._page(element, newest[1]), ("", "")
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]
                    pages, reached = pages + 1, page.title
                    yield page
        except (etree.XMLSyntaxError, ValueError, RuntimeError, *UNPACKING_ERRORS) as error:
            if any(sign in str(error).lower() for sign in ("huge", "excessive depth", "resource limit")):
                raise self._too_large() from error
            where = f"after page {pages:,}, '{reached}'" if pages else "before its first page"
            raise EndedEarly(f"'{self.file.name}' ends early or is damaged {where} ({error}).") from error
