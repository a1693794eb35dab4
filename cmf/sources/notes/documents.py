"""Plain text and HTML documents, read as notes are."""

import lxml.html

from cmf.sources.notes.markdown import Note, text_of_html

_LONGEST_TITLE = 100  # characters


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
