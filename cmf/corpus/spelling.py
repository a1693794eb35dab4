"""The forms that one word takes: letter case, accents, scripts, number, and slips of the hand."""

import re
import unicodedata

from jellyfish import metaphone

from cmf.corpus.tokens import is_chinese, simplified

_ACCENTS = re.compile("[\u0300-\u036f](?<!и\u0306)")  # й is a letter of its own.
_LETTERS = {"ß": "ss", "ς": "σ", "ø": "o", "ł": "l", "ı": "i", "æ": "ae", "œ": "oe"}
# Plural and singular endings. Most of Europe's languages that add an s are served too.
_ENDINGS = [("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("men", "man"), ("ae", "a")]
_IRREGULAR = {"mice": "mouse", "lice": "louse", "geese": "goose", "teeth": "tooth", "feet": "foot", "oxen": "ox"}
_IRREGULAR |= {"children": "child", "fungi": "fungus", "cacti": "cactus", "bacteria": "bacterium", "people": "person"}
_VOWELS = set("aeiouy")


def fold(text: str, language: str) -> str:
    """Return a text in lower case, without accents, and with Chinese in simplified script.

    Many names are folded quickest as the lines of one text.
    """
    if text.isascii():
        return text.lower()
    folded = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).lower())
    for letter, plain in _LETTERS.items():
        folded = folded.replace(letter, plain)
    return "\n".join(map(simplified, folded.split("\n"))) if is_chinese(language) else folded


def other_numbers(word: str) -> list[str]:
    """Return what a word's singular or plural could be. Most are no words, and so match nothing."""
    if len(word) < 3 or not word.isalpha():
        return []
    singulars = [_IRREGULAR[word]] if word in _IRREGULAR else []
    for plural, singular in _ENDINGS:
        stem = word.removesuffix(plural)
        is_plural = stem != word and len(stem + singular) >= 3 and not word.endswith("ss")
        if is_plural and (plural != "es" or stem.endswith(("s", "x", "z", "ch", "sh", "o"))):
            singulars.append(stem + singular)
    if word.endswith(("s", "x", "z", "ch", "sh")):
        return [*singulars, word + "es"]
    return [*singulars, word[:-1] + "ies" if word[-1] == "y" and word[-2] not in _VOWELS else word + "s"]


def _likelihood(typed: str, meant: str, edits: int) -> float:
    """Return how likely a slip is. There is one way to drop or swap a letter, and many to hit a wrong one."""
    if sorted(typed) == sorted(meant) or len(typed) < len(meant):
        slip = 0.3
    else:
        skeletons = [re.sub(r"(.)\1", r"\1", re.sub("[aeiouy]", "a", word)) for word in (typed, meant)]
        slip = 0.1 if skeletons[0] == skeletons[1] else 0.01  # another vowel, or a doubled letter
    return slip**edits


def near_misses(typed: str, vocabulary: list[str]) -> dict[str, float]:
    """Return the words that may have been meant, with each slip's chance. One that sounds alike may differ more."""
    from rapidfuzz import distance, process

    if len(typed) < 3 or not typed.isalpha():
        return {}
    allowed, sound = (1 if len(typed) < 8 else 2), metaphone(typed)
    most = 1 if len(typed) < 4 else allowed + 1 + (len(typed) > 5)
    found = {}
    for word, edits, _ in process.extract(
        typed, vocabulary, scorer=distance.OSA.distance, score_cutoff=most, limit=500
    ):
        is_slip = edits <= allowed and len(word) > 3 and (word[0] == typed[0] or (edits == 1 and len(typed) > 4))
        by_sound = 0.3 * 0.5**edits if sound and len(typed) > 3 and metaphone(word) == sound else 0
        if edits and (chance := max(_likelihood(typed, word, edits) * is_slip, by_sound)):
            found[word] = chance
    return found
