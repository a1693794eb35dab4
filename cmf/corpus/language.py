"""This gives a language's stop words and stems. Both are data from libraries."""

from collections.abc import Mapping

import Stemmer

from cmf.corpus.spelling import fold

# These are the names under which bm25s keeps its lists.
_LISTS = {"en": "EN_PLUS", "de": "GERMAN", "nl": "DUTCH", "fr": "FRENCH", "es": "SPANISH", "pt": "PORTUGUESE"}
_LISTS |= {"it": "ITALIAN", "ru": "RUSSIAN", "sv": "SWEDISH", "no": "NORWEGIAN", "da": "DANISH", "tr": "TURKISH"}
_LISTS |= {"zh": "CHINESE", "ko": "KOREAN"}


def _code_of(language: str) -> str:
    code = language.partition("-")[0]
    return "no" if code in ("nb", "nn") else code


def stop_words(language: str) -> list[str]:
    """Return a language's stop words. A corpus that names no language gets those of English."""
    from bm25s import stopwords

    code = _code_of(language or "en")
    return list(getattr(stopwords, f"STOPWORDS_{_LISTS[code]}")) if code in _LISTS else []


def likeliest_language(uses: Mapping[str, int]) -> str:
    """Return the language whose stop words make up most of a text. With few of them, it is taken for English.

    One word alone shows nothing: a catalogue of Dell's computers is not in Italian.
    """
    counts = {code: sorted(uses.get(word, 0) for word in set(stop_words(code))) for code in _LISTS}
    best = max(counts, key=lambda code: sum(counts[code][:-1]))
    total = sum(uses.values())
    return best if sum(counts[best]) > 0.1 * total and sum(counts[best][:-1]) > 0.05 * total else "en"


def stems_of(words: list[str], language: str) -> list[str]:
    """Stem the words, and then take away their accents. If Snowball does not know the language, skip the stemming."""
    try:
        stems = Stemmer.Stemmer(_code_of(language), 0).stemWords(words)
    except KeyError:
        stems = words
    return fold("\n".join(stems), language).split("\n") if stems else []
