"""Plain text and HTML documents, read as notes are."""

import re

import lxml.html

from cmf.sources.files import File
from cmf.sources.notes.markdown import Note, text_of_html

HTML = (".html", ".htm", ".xhtml")
_OPENING_BYTES = 4000
_LONGEST_TITLE = 100  # characters


def is_prose(file: File) -> bool:
    """Tell whether the opening of a text file reads as sentences, and not as rows of cells."""
    lines = [line for line in file.read(_OPENING_BYTES).replace(b"\0", b"").splitlines() if line.strip()]
    counts = [{line.count(mark) for line in lines[:-1]} for mark in (b"\t", b",", b";", b"|")]
    if not lines or (len(lines) > 4 and any(len(found) == 1 and found != {0} for found in counts)):
        return False
    text = b" ".join(lines)
    worded = len(re.findall(rb"(?<![^ ])[A-Za-z]+[,.!?]?(?![^ ])|[\xe0-\xef]|[\xc2-\xdf][\x80-\xbf][ ,.]", text))
    return worded >= max(0.5 * len(text.split()), 4 * len(lines)) and text.count(b"\t") < 0.5 * len(lines)


def parse_plain(text: str) -> Note:
    first, _, rest = text.strip().partition("\n")
    return Note(text, heading=first.strip() if rest and len(first) <= _LONGEST_TITLE else "")


def parse_html(html: str) -> Note:
    """Read an HTML page as a note. A page's menus are the same on every page, so only its own content counts."""
    note = Note()
    if not html.strip():
        return note
    root = lxml.html.document_fromstring(f"{html}<p>".encode(), lxml.html.HTMLParser(encoding="utf-8"))
    titles = (" ".join(element.text_content().split()) for element in root.xpath("//title") + root.xpath("//h1"))
    note.heading = next(filter(None, titles), "")
    for element in root.xpath("//nav | //footer | //aside | //body/header"):
        element.drop_tree()
    content = next(iter(root.xpath("//main") + root.xpath("//body")), root)
    note.text = " ".join(text_of_html(note, lxml.html.tostring(content, encoding="unicode")).split())
    return note
