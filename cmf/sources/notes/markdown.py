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
_LOGSEQ_PROPERTY = re.compile(r"(?m)^[ \t]*(?:- )?([\w-]+):: (.*)\n?")
_NOTION_PROPERTIES = re.compile(r"\A(# .*\n\n)((?:[^\n:]{1,40}: .*(?:\n|\Z))+)")
_ATTRIBUTES = re.compile(r"\{:? *[#.][^{}\n]*\}")  # Documentation sites write an anchor as { #name }.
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
    heading: str = ""  # A page of a site is called by this: its title, or else its first heading.
    properties: dict[str, list[str]] = field(default_factory=dict)  # These are all but its tags and aliases.
    has_broken_properties: bool = False


def _wiki_link_or_tag(state: StateInline, silent: bool) -> bool:
    """Read a wiki link or a tag, and tell whether one stands here.

    These are found before emphasis is, which would take the underscores out of [[__init__]].
    """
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


def text_of_html(note: Note, html: str) -> str:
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
            pieces.append(text_of_html(note, token.content) or " " * token.content.startswith("<br"))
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


def _take_properties(note: Note, properties: dict[str, list[str]]) -> None:
    tags = ",".join(properties.pop("tags", []) + properties.pop("tag", []))
    note.tags += [tag.strip("#[] ") for tag in re.split(r",|\s(?=#)", tags)]
    note.heading = "".join(properties.get("title", [])[:1])
    note.aliases += [alias for key in ("aliases", "alias", "title") for alias in properties.pop(key, [])]
    for key, values in properties.items():
        note.properties[key] = [_WIKI_LINK.sub(lambda link: link[2] or link[1], value) for value in values]


def _without_properties(note: Note, text: str, is_from_notion: bool) -> str:
    """Read the properties of YAML front matter, of Logseq and of Notion, and return the rest of the text."""
    properties: dict[str, list[str]] = {}
    written = ""
    if front := _FRONT_MATTER.match(text):
        written, text = front[1] or "", text[front.end() :]
        try:
            properties = _properties(written)
        except (yaml.YAMLError, RecursionError):
            note.has_broken_properties = True
    lines = []
    if is_from_notion and (block := _NOTION_PROPERTIES.match(text)):
        lines, text = [line.split(": ", 1) for line in block[2].splitlines()], block[1] + text[block.end() :]
        note.targets += [Target(unquote(path), False) for path in re.findall(r"\(([^()\s]+\.md)\)", block[2])]
    while found := _LOGSEQ_PROPERTY.match(text):
        lines.append([found[1], found[2]])
        written, text = written + found[0], text[found.end() :]
    for key, value in lines:
        values = [value] if key == "title" else re.sub(r" \([^()\s]+\.md\)", "", value).split(", ")
        properties[key.casefold()] = [item.strip() for item in values if item.strip()]
    note.targets += [Target(link[1], True) for link in _WIKI_LINK.finditer(written)]
    _take_properties(note, properties)
    return text


def parse_note(text: str, is_from_notion: bool = False) -> Note:
    note = Note()
    paragraphs = []
    is_heading = False
    for block in _parser().parse(_ATTRIBUTES.sub("", _without_properties(note, text, is_from_notion))):
        if block.type == "html_block":
            [block] = _parser().parseInline(" ".join(text_of_html(note, block.content).split()))
        paragraphs.append(_read_inline(note, block.children or []))
        note.heading = note.heading or paragraphs[-1].strip() * is_heading
        is_heading = block.type == "heading_open" and block.tag == "h1"
    note.text = "\n".join(filter(str.strip, paragraphs))
    return note
