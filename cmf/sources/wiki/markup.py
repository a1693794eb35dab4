"""Wikitext to plain text, links and categories, in linear time.

Every pattern stops at the next character that could start it again, so no stretch is scanned twice.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from cmf.corpus.tokens import MENTION
from cmf.sources.wiki.titles import ARTICLE, CATEGORY, FILE, LANGUAGE, OR_ELSE, Site, subpage, unescape

_HIDDEN = (
    "nowiki|pre|math|chem|ce|source|syntaxhighlight|score|timeline|graph|hiero|templatedata|mapframe|maplink|inputbox"
)
_ASIDE = "ref|references|gallery|imagemap"  # their links count, their words do not
_OPENING = re.compile(rf"<(?:!--|({_HIDDEN}|includeonly)(?=[\s/>])[^<>]*+>)", re.IGNORECASE)
_CLOSING = {tag: re.compile(rf"</{tag}\s*+>", re.IGNORECASE) for tag in [*_HIDDEN.split("|"), "includeonly"]}
_TOKEN = re.compile(
    r"\[\[(?P<target>[^\[\]{}|<>\n]*+)(?:(?:\|(?P<label>[^\[\]{}<]*+))?(?P<whole>\]\])|\||)"
    r"|\{\{(?P<template>[^\[{}|<]*+)(?P<arguments>[^\[{}<]*+\}\})?"
    r"|\]\]|\}\}"
    rf"|<(?P<slash>/?)(?i:{_ASIDE})(?=[\s/>])[^<>]*+>"
)
_HATNOTES = {
    "main",
    "main article",
    "see also",
    "further",
    "主条目",
    "主條目",
    "参见",
    "參見",
    "vedi anche",
    "hauptartikel",
}
_VARIANTS = re.compile(r"-\{([^{}]*+)\}-")
_VARIANT_NAME = re.compile(
    r"(?<![a-z])(?:zh|sr|kk|gan|wuu|uz|ku|tg|crh|iu|shi|ban|sh)(?:-[a-z]{2,4}){0,2} *+[:：]", re.IGNORECASE
)
_VARIANT_FLAGS = re.compile(r"[ A-Za-z;-]*+\|")
_DEEPEST_VARIANT = 3
_TABLE_ROW = re.compile(r"\n[ :]*+(?:\{\||\|-)[^\n\x01]*+")
_ATTRIBUTES = (
    "style|class|align|valign|colspan|rowspan|width|height|bgcolor|scope|border|data-sort-value|data-sort-type"
)
_STYLE = rf"""(?: *+(?i:{_ATTRIBUTES}) *+= *+(?:"[^"|!\n\x01]*+"|[^|!\n\x01]*+))++"""
# A pattern that starts in one way only is found ten times as fast.
_CELL_STYLES = [re.compile(start + _STYLE) for start in (r"\|", "!")]
_ADDRESSES = [re.compile(start + r"//[^\s\]\x01]*+") for start in (r"\[", "https?:", "ftp:")]
_TAG = re.compile(r"</?[a-zA-Z][^<>\x01]*+>")
_SWITCH = re.compile(r"__[^\W_]++(?:_[^\W_]++){0,4}__")
_EMPHASIS = re.compile(r"''++")
_HEADING = re.compile(r"\n=[^\n]*+")
_OPENING_CHARACTERS = 1500


@dataclass
class Parsed:
    text: str = ""  # with a MENTION where each of `links` is
    opening: str = ""
    links: list[str] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)  # These are the words of each of `links`, or none.
    categories: list[str] = field(default_factory=list)
    templates: set[str] = field(default_factory=set)
    switches: set[str] = field(default_factory=set)  # such as __HIDDENCAT__
    other_links: int = 0  # to other namespaces and wikis


def visible(text: str) -> str:
    """Return a page's text without comments and the blocks that MediaWiki does not parse.

    What shows only on a page that includes this one goes too.
    """
    kept, position, searched, unclosed = [], 0, 0, set()
    while found := _OPENING.search(text, searched):
        tag, searched = (found[1] or "").lower(), found.end()
        if not tag:
            searched = end + 3 if (end := text.find("-->", searched)) >= 0 else len(text)
        elif not found[0].endswith("/>"):
            closing = None if tag in unclosed else _CLOSING[tag].search(text, searched)
            if not closing and tag != "includeonly":  # which alone runs on to the end
                unclosed.add(tag)
                continue
            searched = closing.end() if closing else len(text)
        kept += [text[position : found.start()], "" if tag in ("", "includeonly") else " "]
        position = searched
    return "".join([*kept, text[position:]])


def _one_variant(found: re.Match[str]) -> str:
    """Return the one variant of a text that is shown.

    -{text}- is text, -{zh-cn:A;zh-tw:B}- and -{A=>zh-tw:B}- are A, and -{H|...}- is nothing. Every link stays.
    """
    flags = _VARIANT_FLAGS.match(found[1])
    shown = found[1][flags.end() :] if flags else found[1]
    if flags and {"H", "T", "-", "N", "D"} & set(flags[0][:-1].replace(" ", "").split(";")):
        shown = ""
    elif _VARIANT_NAME.search(shown):
        before, first, *_ = _VARIANT_NAME.split(shown)
        shown = before.strip().removesuffix("=>").removesuffix("=&gt;") or first.rstrip("; \n")
    return shown + f" {MENTION} " * (found[1].count(MENTION) - shown.count(MENTION))


def _one_script(text: str) -> str:
    for _ in range(_DEEPEST_VARIANT):
        text = _VARIANTS.sub(_one_variant, text)
        if "-{" not in text:
            return text
    return _VARIANT_NAME.sub(" ", text.replace("-{", " "))  # of markup that is cut short


def _apostrophe(marks: re.Match[str]) -> str:
    """Return what a run of quote marks leaves in the text.

    Four marks are an apostrophe and then bold, as in Italian's articles.
    """
    return "'" if len(marks[0]) == 4 else ""


def _blanked(patterns: list[re.Pattern[str]], text: str) -> str:
    for pattern in patterns:
        text = pattern.sub(" ", text)
    return text


def _plain(text: str) -> str:
    if "-{" in text:
        text = _one_script(text)
    if "|" in text:
        text = _blanked(_CELL_STYLES, _TABLE_ROW.sub("\n", "\n" + text))
    if "//" in text:
        text = _blanked(_ADDRESSES, text)
    return unescape(_SWITCH.sub(" ", _EMPHASIS.sub(_apostrophe, _TAG.sub(" ", text))))


class _Scanner:
    """The scanner makes one pass over a page.

    Templates, notes and files are muted once they close: only their links remain.
    """

    def __init__(self, resolve: Callable[[str], tuple[int, str, bool]], title: str) -> None:
        self.resolve, self.title, self.page = resolve, title, Parsed()
        self.pieces: list[str] = []
        self.open: dict[str, list[tuple[int, bool]]] = {"]]": [], "}}": [], "</": []}  # (first piece, mute it?)
        self.muted: list[tuple[int, int]] = []

    def _add_link(self, title: str, anchor: str) -> None:
        """Record a link and its anchor. A link with no title leads to a section of its own page."""
        if title:
            self.page.links.append(title)
            self.page.anchors.append(anchor)
        self.pieces.append(f" {MENTION} {anchor}" if title else anchor)

    def link(self, target: str, label: str | None) -> bool:
        """Record a link, and tell whether a reader sees its label."""
        namespace, title, ordinary = self.resolve(target)
        if namespace == ARTICLE and title[:1] not in "./":  # nearly every link
            self._add_link(title, target if label is None else label)
            return True
        if title.startswith(("/", "../")) and not ordinary and (relative := subpage(self.title, title)):
            title = f"{relative}{OR_ELSE}{title}"  # a dump does not say whether its wiki has subpages
        if namespace == ARTICLE:
            self._add_link(title, target if label is None else label)
            return True
        if namespace == CATEGORY and not ordinary:
            self.page.categories += [title] if title else []
        elif ordinary or namespace not in (FILE, LANGUAGE):
            self.page.other_links += 1
            self.pieces.append(label or "")
            return True
        self.pieces.append(" ")
        return False

    def template(self, name: str, arguments: str | None) -> None:
        name = name.strip().replace("_", " ").casefold()
        self.page.templates.add(name)
        if arguments is None:
            self.open["}}"].append((len(self.pieces), True))
        elif name in _HATNOTES:
            start = len(self.pieces)
            for target in arguments[:-2].split("|"):
                if target.strip() and "=" not in target:
                    # With a colon before it, a category is pointed to, and not joined.
                    self.link(":" + target.strip().removeprefix(":"), target + " ")
            self.muted.append((start, len(self.pieces)))
        self.pieces.append(" ")

    def close(self, bracket: str) -> None:
        if self.open[bracket]:
            start, mute = self.open[bracket].pop()
            if mute:
                while self.muted and self.muted[-1][0] >= start:
                    self.muted.pop()
                overlaps = self.muted and self.muted[-1][1] > start
                self.muted.append((self.muted.pop()[0] if overlaps else start, len(self.pieces)))

    def scan(self, text: str) -> Parsed:
        pieces, position = self.pieces, 0
        for found in _TOKEN.finditer(text):
            start, end = found.span()
            pieces.append(text[position:start])
            position = end
            target, label, whole, template, arguments, slash = found.groups()
            if whole:
                self.link(target, label)
            elif target is not None:
                start, piped = len(pieces), found[0].endswith("|")
                seen = self.link(target, "") if piped else self.resolve(target)[0] == ARTICLE
                pieces.append(target if seen and not piped else "")
                self.open["]]"].append((start, not seen))
            elif template is not None:
                self.template(template, arguments)
            elif slash is None or slash:
                self.close(found[0][:2])
            elif not found[0].endswith("/>"):
                self.open["</"].append((len(pieces), True))
        pieces.append(text[position:])
        prose = list(pieces)
        for start, stop in self.muted:
            prose[start:stop] = [""] * (stop - start)
            pieces[start:stop] = [piece + " " if piece[1:2] == MENTION else "" for piece in pieces[start:stop]]
        opening = _HEADING.sub("", "\n" + "".join(prose).lstrip()[:_OPENING_CHARACTERS])
        self.page.text, self.page.opening = _plain("".join(pieces)), _plain(opening.replace(f" {MENTION} ", ""))
        self.page.switches = set(_SWITCH.findall(text))
        return self.page


def parser(site: Site) -> Callable[..., Parsed]:
    resolve = lru_cache(maxsize=2**17)(site.resolve)

    def parse(text: str, title: str = "") -> Parsed:
        return _Scanner(resolve, title).scan(visible(text.replace(MENTION, " ")))

    return parse
