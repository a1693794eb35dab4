"""What one Markdown note holds: its text, links, tags and aliases, by Obsidian's rules."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

import lxml.html
import regex
import yaml
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?\n)?(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_WIKI_LINK = re.compile(r"!?\[\[([^][|#^\n]*)(?:[#^][^][|\n]*)?(?:\|([^][\n]*))?\]\]")
_TAG = regex.compile(r"#([\w/\-\p{So}\p{Emoji_Modifier}\p{Extended_Pictographic}]+)")


class Target(NamedTuple):
    path: str
    is_wiki_link: bool  # The path of one starts at the vault's root, and that of any other link at its note.


@dataclass
class Note:
    text: str = ""
    targets: list[Target] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)
    has_broken_properties: bool = False


def _wiki_link_or_tag(state: StateInline, silent: bool) -> bool:
    """These are found before emphasis is, which would take the underscores out of [[__init__]]."""
    starts_a_word = state.pos == 0 or state.src[state.pos - 1].isspace()
    if found := _WIKI_LINK.match(state.src, state.pos, state.posMax):
        kind, content, meta = "wiki_link", found[2] or found[1], found[1].removesuffix("\\")  # A table escapes the bar.
    elif starts_a_word and (found := _TAG.match(state.src, state.pos, state.posMax)) and not found[1].isdigit():
        kind, content, meta = "tag", "", found[1]
    else:
        return False
    if not silent:
        token = state.push(kind, "", 0)
        token.content, token.info = content, meta
    state.pos = found.end()
    return True


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt().use(footnote_plugin, inline=False, move_to_end=False)
    parser.inline.ruler.before("link", "wiki_link_or_tag", _wiki_link_or_tag)
    return parser


def _add_address(note: Note, address: str) -> None:
    if ":" not in address:
        note.targets.append(Target(unquote(address.split("#")[0]), False))


def _text_of_html(note: Note, html: str) -> str:
    root = lxml.html.document_fromstring(f"<body><div>{html}".encode(), lxml.html.HTMLParser(encoding="utf-8"))
    for address in root.xpath("//a/@href"):
        _add_address(note, address)
    return " ".join(root.xpath("//text()[not(ancestor::script | ancestor::style | ancestor::code | ancestor::pre)]"))


def _read_inline(note: Note, tokens: list[Token]) -> str:
    """Note the links and tags among the tokens, and return their text. Code is neither."""
    pieces = []
    for token in tokens:
        if token.type in ("text", "wiki_link"):
            pieces.append(token.content)
        if token.type == "wiki_link":
            note.targets.append(Target(token.info, True))
        elif token.type == "tag":
            note.tags.append(token.info)
        elif token.type in ("link_open", "image"):
            _add_address(note, str(token.attrs.get("href") or token.attrs.get("src", "")))
        elif token.type == "html_inline":
            pieces.append(_text_of_html(note, token.content) or " " * token.content.startswith("<br"))
        elif token.type.endswith("break"):
            pieces.append(" ")
    return "".join(pieces)


def _properties(front_matter: str) -> dict[str, list[str]]:
    """Return every value as text, so that the tag 'no' stays a word."""
    found = yaml.load(front_matter, yaml.BaseLoader)
    properties = {}
    for key, value in found.items() if isinstance(found, dict) else ():
        values = value if isinstance(value, list) else [value]
        properties[str(key).casefold()] = [item for item in values if isinstance(item, str) and item]
    return properties


def _read_front_matter(note: Note, front_matter: str) -> None:
    note.targets += [Target(link[1], True) for link in _WIKI_LINK.finditer(front_matter)]
    try:
        properties = _properties(front_matter)
    except (yaml.YAMLError, RecursionError):
        note.has_broken_properties = True
        return
    tags = ",".join(properties.get("tags", []) + properties.get("tag", []))
    note.tags += [tag.strip("# ") for tag in re.split(r",|\s(?=#)", tags)]
    note.aliases += [alias for key in ("aliases", "alias", "title") for alias in properties.get(key, [])]


def parse_note(text: str) -> Note:
    note = Note()
    if front := _FRONT_MATTER.match(text):
        _read_front_matter(note, front[1] or "")
        text = text[front.end() :]
    paragraphs = []
    for block in _parser().parse(text):
        if block.type == "html_block":
            [block] = _parser().parseInline(" ".join(_text_of_html(note, block.content).split()))
        paragraphs.append(_read_inline(note, block.children or []))
    note.text = "\n".join(filter(str.strip, paragraphs))
    return note
