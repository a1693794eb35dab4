"""The corpora that come with the package, by name."""

from dataclasses import dataclass

BUILT_IN = "wordnet"
NEWER = "wordnet-senses"  # today's `wordnet`, for a workspace in which an earlier one has that name


@dataclass(frozen=True)
class Edition:
    source: str
    only_common: bool
    language: str = ""


COMMON = Edition("WordNet 3.0, not Wikipedia: the senses in real use of common nouns, with pointers and glosses", True)
EDITIONS = {
    BUILT_IN: COMMON,
    NEWER: COMMON,
    "wordnet-full": Edition("WordNet 3.0, not Wikipedia: all 82,115 noun senses, with pointers and glosses", False),
    "wordnet-zh": Edition("WordNet 3.0, not Wikipedia: wordnet with names from the Chinese Open Wordnet", True, "zh"),
}
