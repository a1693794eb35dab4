"""`cmf mentions` on the anchors of pages whose text was held out of real dumps: `python perf/anchors.py`."""

import bz2
import gzip
import time
from collections import Counter, defaultdict
from xml.etree import ElementTree

import mwparserfromhell
from harness import DATA, HOME, WORKSPACE

import cmf

DUMPS = {"ltgwiki-pages-articles.xml.bz2": bz2.open, "itwiki-articles.xml.gz": gzip.open, "fandom-pico8.xml": open}
HELD_EVERY = 10  # pages


def _anchors(wikitext: str) -> tuple[str, list[tuple[int, str, str]]]:
    """Return a page's plain text, and the start, the words and the target of each link in it."""
    text, anchors = "", []
    for node in mwparserfromhell.parse(wikitext).nodes:
        words = mwparserfromhell.parse(node).strip_code()
        if isinstance(node, mwparserfromhell.nodes.Wikilink):
            if ":" in node.title:
                continue
            anchors.append((len(text), words, str(node.title).partition("#")[0]))
        text += str(node) if isinstance(node, mwparserfromhell.nodes.Text) else words
    return text, anchors


def measure(file: str) -> None:
    with DUMPS[file](DATA / "dumps" / file, "rb") as opened:
        dump = ElementTree.parse(opened)
    pages = [page for page in dump.findall("{*}page") if page.findtext("{*}ns") == "0"]
    texts = [page.findall("{*}revision/{*}text")[-1] for page in pages if page.find("{*}redirect") is None]
    held = [_anchors(text.text or "") for text in texts[::HELD_EVERY]]
    for text in texts[::HELD_EVERY]:
        text.text = "."
    name = f"anchors-{file.partition('-')[0]}"
    if not WORKSPACE.is_taken("corpus", name):
        ElementTree.register_namespace("", dump.getroot().tag[1:].partition("}")[0])
        dump.write(HOME / f"{name}.xml", "utf-8")
        cmf.import_corpus(HOME / f"{name}.xml", name=name)
    run = cmf.train(name)

    def entity(title: str) -> str | None:
        found = run.corpus.lookup.match(title)
        return run.ids[found.entity] if found else None

    usual = defaultdict(Counter)
    for text in texts:
        for _, words, target in _anchors(text.text or "")[1]:
            usual[words.casefold()][entity(target)] += 1
    right = Counter()
    for text, anchors in held:
        marked = run.mentions(text).set_index("start").id
        for start, words, target in (anchor for anchor in anchors if entity(anchor[2])):
            commonest = usual[words.casefold()].most_common(1)
            right["anchors"] += 1
            right["ours"] += marked.get(start) == entity(target)
            right["the commonest target"] += (commonest[0][0] if commonest else entity(words)) == entity(target)
    everything, started = "\n".join(text for text, _ in held) * 5, time.perf_counter()
    run.mentions(everything)
    print(file, dict(right), f"{len(everything.encode()) / 1e6 / (time.perf_counter() - started):.1f} MB/s", flush=True)


if __name__ == "__main__":
    for one in DUMPS:
        measure(one)
