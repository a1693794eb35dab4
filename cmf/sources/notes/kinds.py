"""Which files may be notes or documents. To tell needs none of the libraries that read them."""

import re

from cmf.sources.files import File

MARKDOWN = (".md", ".markdown", ".mdx")
HTML = (".html", ".htm", ".xhtml")
_OPENING_BYTES = 4000


def is_prose(file: File) -> bool:
    """Tell whether the opening of a text file reads as sentences, and not as rows of cells."""
    lines = [line for line in file.read(_OPENING_BYTES).replace(b"\0", b"").splitlines() if line.strip()]
    counts = [{line.count(mark) for line in lines[:-1]} for mark in (b"\t", b",", b";", b"|")]
    if not lines or (len(lines) > 4 and any(len(found) == 1 and found != {0} for found in counts)):
        return False
    text = b" ".join(lines)
    worded = len(re.findall(rb"(?<![^ ])[A-Za-z]+[,.!?]?(?![^ ])|[\xe0-\xef]|[\xc2-\xdf][\x80-\xbf][ ,.]", text))
    return worded >= max(0.5 * len(text.split()), 4 * len(lines)) and text.count(b"\t") < 0.5 * len(lines)
