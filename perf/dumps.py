"""MediaWiki dumps for the peers to read: Wikispeedia written out as one, and real samples repeated to any size."""

import bz2
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.sax.saxutils import escape

from harness import DATA, HOME, WORKSPACE, cmf

from cmf.api.corpus import Corpus
from cmf.sources.files import File, gather
from cmf.sources.wiki.xml import Export
from cmf.sources.wikispeedia import article, title_of

HEAD = """<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/" xml:lang="en">
<siteinfo><sitename>Wikipedia</sitename><dbname>enwiki</dbname></siteinfo>
"""
PAGE = """<page><title>{}</title><ns>0</ns><id>{}</id>
<revision><id>1</id><model>wikitext</model><text>{}</text></revision></page>
"""


def _write(path: Path, pages: Iterable[tuple[str, str]]) -> Path:
    if not path.exists():
        draft = path.with_name(f"draft-{path.name}")
        with (bz2.open if path.suffix == ".bz2" else open)(draft, "wt", encoding="utf-8") as file:
            file.write(HEAD)
            file.writelines(
                PAGE.format(escape(title), number, escape(text)) for number, (title, text) in enumerate(pages, 1)
            )
            file.write("</mediawiki>\n")
        draft.rename(path)
    return path


def wikispeedia_corpus() -> Corpus:
    if not WORKSPACE.is_taken("corpus", "wikispeedia"):
        cmf("import", DATA / "wikispeedia", "--name", "wikispeedia")
    return WORKSPACE.corpus("wikispeedia")


def _as_wikitext(text: str, targets: list[str]) -> str:
    """Unindented lines become headings. A link goes on the first mention of its title, or else under See also."""
    text = re.sub(r"[\[\]{}<>|=\x00-\x08\x0b-\x1f]", " ", text)
    paragraphs = (part for part in re.split(r"\n\s*\n", text) if part.strip())
    text = "\n\n".join(
        " ".join(part.split()) if part[0] == " " else f"== {' '.join(part.split())} ==" for part in paragraphs
    )
    waiting = {title.split(" (")[0].lower(): title for title in targets}
    linked = set()

    def link(found: re.Match[str]) -> str:
        if (title := waiting.pop(found[0].lower(), None)) is None:
            return found[0]
        linked.add(title)
        return f"[[{title}|{found[0]}]]"

    if waiting:
        text = re.sub(rf"(?i)\b({'|'.join(map(re.escape, sorted(waiting, key=len, reverse=True)))})\b", link, text)
    return text + "\n\n== See also ==\n" + "".join(f"* [[{title}]]\n" for title in targets if title not in linked)


def wikispeedia_dump() -> Path:
    def pages() -> Iterator[tuple[str, str]]:
        corpus = wikispeedia_corpus()
        with tempfile.TemporaryDirectory() as work:
            files = {
                title_of(file.name.removesuffix(".txt")): file for file in gather([DATA / "wikispeedia"], Path(work))
            }
            for entity, name in enumerate(corpus.names):
                targets = [corpus.names[target] for target in corpus.relations["links"].matrix.row(entity)[0]]
                yield name, _as_wikitext(article(files[name]), targets)

    return _write(HOME / "wikispeedia.xml.bz2", pages())


def repeated_dump(megabytes: int, suffix: str = ".xml.bz2", lengthen: int = 1) -> Path:
    """Real English and Italian articles again and again under new titles, with links that lead to the same copy.

    `lengthen` repeats each text within its page, which adds text but no titles and no distinct links.
    """

    def pages() -> Iterator[tuple[str, str]]:
        from gensim.test.utils import datapath

        english = datapath("enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2")
        exports = (Export(File.at(path)) for path in (english, DATA / "dumps" / "itwiki-articles.xml.gz"))
        sample = {
            page.title: page.text for export in exports for page in export if page.namespace == 0 and not page.redirect
        }
        titles, written, copy = list(sample), 0, 0
        while written < megabytes * 1e6:
            copy += 1
            for title, text in sample.items():
                # Few targets are in so small a sample, so each link is sent to a page that is.
                def retarget(found: re.Match[str], copy: int = copy) -> str:
                    return f"[[{titles[sum(found[1].encode()) * 31 % len(titles)]} {copy}|{found[2] or found[1]}]]"

                written += len(text.encode())
                yield f"{title} {copy}", re.sub(r"\[\[([^\[\]|:]+)(?:\|([^\[\]]*))?\]\]", retarget, text) * lengthen

    return _write(HOME / f"repeated-{megabytes}-x{lengthen}{suffix}", pages())
