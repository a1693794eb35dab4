"""A wiki's own rules for titles and namespaces."""

import html
import json
import re
import unicodedata
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, NamedTuple
from urllib.parse import unquote

ARTICLE, PROJECT, FILE, TEMPLATE, CATEGORY = 0, 4, 6, 10, 14
LANGUAGE, INTERWIKI = -100, -101  # prefixes that lead to another wiki
LONGEST_TITLE = 1000  # MediaWiki allows 255 bytes, which percent-encoding can treble

_ENGLISH = {"media": FILE, "image": FILE, "file": FILE, "template": TEMPLATE, "category": CATEGORY, "special": -1}
_ENGLISH |= {"talk": 1, "user": 2, "project": PROJECT, "wp": PROJECT, "wikipedia": PROJECT, "mediawiki": 8, "help": 12}
_ENGLISH |= {f"{name} talk": number + 1 for name, number in _ENGLISH.items() if number > 1}
# Wikimedia's subdomains that are not BCP 47 codes. Older dumps, and links to other languages, use them.
_CODES = {"als": "gsw", "bat-smg": "sgs", "be-x-old": "be-tarask", "bh": "bho", "cbk-zam": "cbk", "eml": "egl"}
_CODES |= {"fiu-vro": "vro", "map-bms": "jv-x-bms", "no": "nb", "nrm": "nrf", "roa-rup": "rup", "simple": "en-simple"}
_CODES |= {"roa-tara": "nap-x-tara", "zh-classical": "lzh", "zh-min-nan": "nan", "zh-yue": "yue"}
_WIKIMEDIA = re.compile(
    r"(^|\.)(wik(ipedia|tionary|ibooks|inews|iquote|isource|iversity|ivoyage|imedia|idata)|mediawiki)\.org$"
)
_KNOWN_EVERYWHERE = "commons mediawikiwiki meta mw w wikia wikibooks wikiquote wikisource wikt wiktionary"  # interwikis
OR_ELSE = "|"  # between the titles that a link may mean; no title holds it
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e]")
_CHARACTER_REFERENCE = re.compile(r"&#?\w{1,32};")


class Page(NamedTuple):
    namespace: int
    title: str  # without the namespace
    redirect: str | None
    text: str


@cache
def _facts() -> dict[str, Any]:
    """Return the names that a dump's header does not give, from the public settings of Wikimedia's wikis."""
    return json.loads(files(__package__).joinpath("languages.json").read_bytes())


def unescape(text: str) -> str:
    return _CHARACTER_REFERENCE.sub(lambda found: html.unescape(found[0]), text) if "&" in text else text


def language_code(code: str) -> str:
    return _CODES.get(code.lower(), code.lower())


def subpage(page: str, target: str) -> str | None:
    """Return what `/Child`, `../` or `../Sibling` means on a page, or None if it climbs too far."""
    parts, rest = page.split("/"), target.partition("#")[0].strip()
    while rest.startswith("../") and parts:
        rest = rest[3:]
        parts.pop()
    return "/".join([*parts, rest.strip("/ ")]).rstrip("/") if parts else None


@dataclass
class Site:
    name: str = ""
    language: str = ""
    url: str = ""
    case_sensitive: bool = False
    namespaces: dict[str, int] = field(default_factory=dict)  # as the header lists them

    def local(self, what: str) -> list[str]:
        languages = _facts()["languages"]
        return (languages.get(self.language) or languages.get(self.language.split("-")[0], {})).get(what, [])

    @cached_property
    def is_wikimedia(self) -> bool:
        host = self.url.partition("//")[2].partition("/")[0].lower()
        return bool(_WIKIMEDIA.search(host) if host else re.fullmatch(r"[a-z]{2,3}wiki|Wikipedia", self.name))

    @cached_property
    def _prefixes(self) -> dict[str, int]:
        """Return the namespace of each prefix.

        Outside Wikimedia's wikis, IT: and Policy: may well begin ordinary titles.
        """
        interwikis = _facts()["interwiki_prefixes"] if self.is_wikimedia else _KNOWN_EVERYWHERE
        prefixes = dict.fromkeys(interwikis.split(), INTERWIKI)
        prefixes |= dict.fromkeys(_facts()["language_prefixes"].split(), LANGUAGE) | _ENGLISH
        for what, number in {"project": PROJECT, "file": FILE, "template": TEMPLATE, "category": CATEGORY}.items():
            prefixes |= {name.casefold(): number for name in self.local(what)}
        return prefixes | {name.casefold(): FILE if key == -2 else key for name, key in self.namespaces.items() if name}

    @cached_property
    def _redirect(self) -> re.Pattern[str]:
        words = "|".join(map(re.escape, ["#REDIRECT", *self.local("redirect")]))
        return re.compile(rf"\s*+(?:{words})\s*+:?\s*+\[\[([^\[\]|]++)", re.IGNORECASE)

    def redirect_in(self, text: str) -> str | None:
        return found[1] if (found := self._redirect.match(text)) else None

    def capitalize(self, title: str) -> str:
        first = title[:1]
        if first == "i" and self.language in ("tr", "az", "kk", "kaa"):
            return title if self.case_sensitive else "İ" + title[1:]
        # ß would become two letters, and Georgian has no title case.
        stays = self.case_sensitive or len(first.upper()) != 1 or "\u10d0" <= first <= "\u10ff"
        return title if stays else first.upper() + title[1:]

    def split(self, title: str) -> tuple[int, str]:
        """Return a title's namespace, and the rest of it."""
        prefix, colon, rest = title.partition(":")
        namespace = self._prefixes.get(prefix.rstrip().casefold()) if colon else None
        if namespace in (LANGUAGE, INTERWIKI) and not self.is_wikimedia and not prefix.islower():
            namespace = None
        return (ARTICLE, title) if namespace is None else (namespace, rest.lstrip())

    def resolve(self, target: str) -> tuple[int, str, bool]:
        """Return a link's namespace and title, and whether a leading colon made it an ordinary link."""
        target = unescape(unquote(target[:LONGEST_TITLE]))
        if not target.isascii():
            target = unicodedata.normalize("NFC", _DIRECTION_MARKS.sub("", target))
        target = " ".join(target.partition("#")[0].replace("_", " ").split())
        namespace, title = self.split(target.removeprefix(":").lstrip())
        ordinary = target.startswith(":")
        if namespace == LANGUAGE and language_code(target.lstrip(": ").partition(":")[0]) == self.language:
            (namespace, title), ordinary = self.split(title), True  # a wiki's own prefix leads back to it
        return namespace, self.capitalize(title), ordinary
