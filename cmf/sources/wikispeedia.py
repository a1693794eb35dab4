"""Wikispeedia: 4,604 articles of the 2007 Schools Wikipedia, in two archives."""

import re
from collections import Counter
from urllib.parse import unquote

import numpy as np

from cmf.corpus.draft import Draft, Edges, Text, TextBatch, opening_of
from cmf.corpus.stored import StoredCorpus
from cmf.corpus.tokens import MENTION, tokenize
from cmf.errors import CmfError
from cmf.sources.files import File
from cmf.sources.options import ImportOptions
from cmf.storage.blocks import spans
from cmf.storage.pool import Pool

_TABLES = ("articles.tsv", "links.tsv", "categories.tsv")
# The header names the article's categories, and the footer is the same licence everywhere.
_HEADER = re.compile(r"\A.{0,600}?2007 Schools Wikipedia Selection\..{0,600}?\n\s*\n", re.DOTALL)
_FOOTER = 'Retrieved from "'
_PARAGRAPH = re.compile(r"^   \S.{55,}\n(?:   \S.*\n)+", re.MULTILINE)


def claims(files: list[File]) -> bool:
    marks = (b"Wikispeedia", b"2007 Schools Wikipedia Selection")
    samples = [file for file in files if file.name == "articles.tsv"] or files[100:101]
    return any(mark in file.read(2000) for file in samples for mark in marks)


def title_of(encoded: str) -> str:
    return unquote(encoded).replace("_", " ")


def _rows(file: File) -> list[list[str]]:
    return [line.split("\t") for line in file.content().decode().splitlines() if line and not line.startswith("#")]


def article(file: File | None) -> str:
    text = file.path.read_text(encoding="utf-8") if file else ""
    return _HEADER.sub("", text).split(_FOOTER)[0].replace(MENTION, " ")


def _read_texts(files: list[File | None]) -> TextBatch:
    texts = [article(file) for file in files]
    openings = (text[found.start() :] if (found := _PARAGRAPH.search(text)) else text for text in texts)
    return TextBatch(tokenize(texts), [opening_of(opening) for opening in openings])


def _categories(rows: list[list[str]], number: dict[str, int]) -> Edges:
    """Return the articles' categories.

    A category is a dotted path. It goes by its last part, unless another path ends the same way.
    """
    paths = sorted({path.rsplit(".", cut)[0] for _, path in rows for cut in range(path.count(".") + 1)})
    index = {path: position for position, path in enumerate(paths)}
    parts = [title_of(path).split(".") for path in paths]
    endings = Counter(part[-1] for part in parts)
    labels = [part[-1] if endings[part[-1]] == 1 else " / ".join(part[1:]) for part in parts]
    members = np.array([(number[title], index[path]) for title, path in rows if title in number])
    parents = np.array([(index[path], index[path.rsplit(".", 1)[0]]) for path in paths if "." in path])
    return Edges(members[:, 0], members[:, 1], labels, parents=Edges(parents[:, 0], parents[:, 1]))


def read(files: list[File], options: ImportOptions, pool: Pool, earlier: StoredCorpus | None = None) -> Draft:
    by_name = {file.name: file for file in files}
    if missing := [name for name in _TABLES if name not in by_name]:
        raise CmfError(f"Wikispeedia also needs wikispeedia_paths-and-graph.tar.gz, for {', '.join(missing)}.")
    articles, links, categories = (_rows(by_name[name]) for name in _TABLES)
    number = {row[0]: index for index, row in enumerate(articles)}
    pairs = np.array(
        [(number[source], number[target]) for source, target in links if source in number and target in number]
    )
    draft = Draft(
        "Wikispeedia: English Wikipedia articles from the 2007 Schools selection",
        [title_of(title) for title in number],
        {"links": Edges(pairs[:, 0], pairs[:, 1]), "categories": _categories(categories, number)},
        left_out=Counter({"links to missing pages": len(links) - len(pairs)}),
        language="en",
        url="https://en.wikipedia.org/wiki/",
        wiki=True,
    )
    texts = [by_name.get(f"{title}.txt") for title in number]
    if not any(texts):
        pool.progress.note("No article texts were given; add wikispeedia_articles_plaintext.tar.gz for words.")
        return draft
    batches = pool.run(_read_texts, [texts[span] for span in spans(len(texts))], stage="Reading the articles")
    draft.relations["words"] = Text(lambda: batches)
    return draft
