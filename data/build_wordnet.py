"""Derive the tables of the built-in corpora from WordNet 3.0.

    apt-get install wordnet-base
    python data/build_wordnet.py /usr/share/wordnet

Every noun sense is an entity of `wordnet-full`; those marked `common` make `wordnet`. No benchmark is read.
"""

import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd
from wordnet_files import VAGUE, Lexicon, Synset, Term, read_synsets

HYPERNYM, TOPIC = {"@", "@i"}, {";c"}
NOUN_FORM = {"+", "\\", "="}  # from a verb or adjective to its noun: derivation, pertainym, attribute
TOPICAL_SHARE = 0.2  # of the words of a gloss, which are taken to come from the surroundings of a sense that it uses
UNTAGGED_USES = 0.5  # what a sense that was never tagged still counts
QUALIFIER_WORDS = 9  # of a gloss, at most, to tell a sense from its namesakes


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.synsets = read_synsets(folder)
        self.lexicon = Lexicon(folder, self.synsets)
        self.nouns = [key for key in self.synsets if key.startswith("noun")]
        self.glosses = {key: self.lexicon.analyse(self.synsets[key].gloss) for key in self.nouns}
        counts = Counter(word for gloss in self.glosses.values() for word in gloss.words)
        total = counts.total()
        self.word_shares = {word: count / total for word, count in counts.items()}
        self.surroundings = {key: self._surroundings(key) for key in self.nouns}
        self.mentions = {key: list(self._mentioned(key)) for key in self.nouns}

    def _is_written(self, key: str, term: Term, capitalized: bool) -> bool:
        lemmas = self.synsets[key].lemmas
        return any(lemma[0].isupper() == capitalized for lemma in lemmas if lemma.lower() == term.lemma)

    def senses(self, term: Term, capitalized: bool) -> list[str]:
        """From the most prominent down, those written with the same capital first: turkey is a bird before a state."""
        return sorted(self.lexicon.senses[term], key=lambda key: not self._is_written(key, term, capitalized))

    def senses_of_noun(self, lemma: str) -> list[str]:
        return self.senses(Term(lemma.lower(), "noun"), lemma[0].isupper())

    def ancestors(self, key: str) -> set[str]:
        parents = self.synsets[key].targets(HYPERNYM)
        return {ancestor for parent in parents for ancestor in (parent, *self.ancestors(parent))}

    def _surroundings(self, key: str) -> set[str]:
        """The words of a noun sense and of those that it points to, with their glosses."""
        keys = [other for other in (key, *self.synsets[key].neighbours) if other in self.glosses]
        lemmas = {word for other in keys for lemma in self.synsets[other].lemmas for word in lemma.lower().split()}
        return lemmas.union(*(self.glosses[other].words for other in keys))

    def _likelihood(self, term: Term, sense: str, context: set[str]) -> float:
        """Naive Bayes: log p(sense), plus how much likelier each word is if a share come from its surroundings."""
        surroundings = self.surroundings[sense]
        lifts = (TOPICAL_SHARE / len(surroundings) / self.word_shares[word] for word in context & surroundings)
        return math.log(self.lexicon.uses[term][sense] + UNTAGGED_USES) + math.fsum(map(math.log1p, lifts))

    def _mentioned(self, key: str) -> Iterator[str]:
        """A sense for each term of a gloss: one that WordNet puts near the gloss's own, else the likeliest there."""
        near = {key} | self.synsets[key].neighbours | self.ancestors(key)
        words = set(self.glosses[key].words)
        for term, capitalized in self.glosses[key].capitalized.items():
            senses = self.senses(term, capitalized)
            if close := [sense for sense in senses if sense in near]:
                yield close[0]
            elif term.part == "noun" and len(senses) > 1:
                alike = [sense for sense in senses if self._is_written(sense, term, capitalized)] or senses
                yield max(alike, key=partial(self._likelihood, term, context=words - set(term.lemma.split())))
            else:
                yield senses[0]

    def common(self) -> set[str]:
        """The senses in real use, of the nouns that are sense-tagged or used in two glosses.

        A noun's most prominent sense is; so is one that is tagged, that a gloss uses, or that the noun heads.
        """
        mentions = Counter(term for gloss in self.glosses.values() for term in gloss.capitalized)
        used = {sense for key in self.nouns for sense in self.mentions[key]}
        used |= {sense for (_, sense), times in self.lexicon.sense_tags.items() if times}
        chosen = set()
        for term, senses in self.lexicon.senses.items():
            if term.part == "noun" and (self.lexicon.tags[term] or mentions[term] >= 2):
                chosen |= {self.senses(term, False)[0], self.senses(term, True)[0]}
                chosen |= {key for key in senses if key in used or self.synsets[key].lemmas[0].lower() == term.lemma}
        pending = list(chosen)
        while pending:  # so that no noun here opens a minor sense for want of its main one
            main = {self.senses_of_noun(lemma)[0] for lemma in self.synsets[pending.pop()].lemmas} - chosen
            chosen |= main
            pending += main
        return chosen


def definition(synset: Synset) -> str:
    return synset.gloss.split('; "')[0].rstrip(";: ")


def _opening(text: str) -> str:
    words = text.split()[:QUALIFIER_WORDS]
    while len(words) > 1 and words[-1] in VAGUE:
        words.pop()
    return " ".join(words).rstrip(";,:")


def _qualifiers(wordnet: WordNet, key: str) -> list[str]:
    """What may tell a sense from its namesakes, the plainest first."""
    synset = wordnet.synsets[key]
    kinds = [wordnet.synsets[other].lemmas[0] for other in synset.targets(HYPERNYM) + synset.targets(TOPIC)]
    gloss = re.sub(r"[()]", "", definition(synset))
    first_clause = re.split("[;,:]", gloss)[0]
    openings = [_opening(first_clause), _opening(gloss), gloss]
    plain = [word for word in kinds + synset.lemmas[1:] if word.lower() != synset.lemmas[0].lower()]
    return [*plain, *openings, f"{', '.join(kinds)}: {gloss}", key.removeprefix("noun")]


def name_senses(wordnet: WordNet) -> dict[str, str]:
    """A bare lemma where the sense is its most prominent, else the first lemma with a qualifier: `tiger (person)`."""
    names, namesakes = {}, defaultdict(list)
    for key in wordnet.nouns:
        lemmas = wordnet.synsets[key].lemmas
        namesakes[lemmas[0].lower()].append(key)
        if own := [lemma for lemma in lemmas if wordnet.senses_of_noun(lemma)[0] == key]:
            names[key] = own[0]
    for keys in namesakes.values():
        options = {key: _qualifiers(wordnet, key) for key in keys}
        takers = Counter(qualifier for key in keys for qualifier in set(options[key]))
        for key in keys:
            if key not in names:
                qualifier = next(qualifier for qualifier in options[key] if takers[qualifier] == 1)
                names[key] = f"{wordnet.synsets[key].lemmas[0]} ({qualifier})"
    return names


def nearest(keys: Iterable[str], wanted: set[str], synsets: dict[str, Synset]) -> Iterator[str]:
    """Each synset if it is wanted, else its closest wanted hypernyms."""
    for key in keys:
        yield from [key] if key in wanted else nearest(synsets[key].targets(HYPERNYM), wanted, synsets)


def links_of(wordnet: WordNet, key: str, common: set[str]) -> list[str]:
    synsets = wordnet.synsets
    targets = [*synsets[key].neighbours, *wordnet.mentions[key]]
    # A verb or adjective is no entity, so it stands for its nouns: "medical" for medicine.
    targets += [noun for other in targets if other not in wordnet.glosses for noun in synsets[other].targets(NOUN_FORM)]
    if key in common:  # so that leaving the rare senses out cuts no entity off from the hierarchy
        targets += nearest(synsets[key].targets(HYPERNYM), common, synsets)
    return sorted({target for target in targets if target in wordnet.glosses and target != key})


def other_forms(wordnet: WordNet) -> dict[str, list[str]]:
    """For each noun sense, the verbs and adjectives that stand for it: "steal" for theft."""
    forms = defaultdict(list)
    for key, synset in wordnet.synsets.items():
        if key not in wordnet.glosses:
            for noun in dict.fromkeys(synset.targets(NOUN_FORM)):
                forms[noun].append(key)
    return forms


def text_of(wordnet: WordNet, key: str, forms: list[str]) -> str:
    """Its gloss; then, once each, the further words that its verbs and adjectives are called and defined by."""
    own, further = wordnet.glosses[key].text, []
    for synset in (wordnet.synsets[form] for form in forms):
        lemmas = (re.sub(r"\(\w+\)$", "", lemma) for lemma in synset.lemmas)  # an adjective's place is marked so
        further += wordnet.lexicon.analyse("; ".join([*lemmas, definition(synset)])).text
    return " ".join([*own, *(word for word in dict.fromkeys(further) if word not in own)])


def build(folder: Path) -> dict[str, pd.DataFrame]:
    """`senses` has a row for each entity; its lists hold row numbers. `nouns` gives each lemma's senses in order."""
    wordnet = WordNet(folder)
    common, names = wordnet.common(), name_senses(wordnet)
    forms = other_forms(wordnet)
    row = {key: number for number, key in enumerate(wordnet.nouns)}
    senses = [
        {
            "id": f"{key.removeprefix('noun')}-n",
            "name": names[key],
            "common": key in common,
            "definition": definition(wordnet.synsets[key]),
            "text": text_of(wordnet, key, forms[key]),
            "links": [row[target] for target in links_of(wordnet, key, common)],
            "hypernyms": [row[target] for target in wordnet.synsets[key].targets(HYPERNYM)],
            "topics": [row[target] for target in wordnet.synsets[key].targets(TOPIC) if target in row],
        }
        for key in wordnet.nouns
    ]
    lemmas = sorted({lemma for key in wordnet.nouns for lemma in wordnet.synsets[key].lemmas})
    nouns = [{"noun": lemma, "senses": [row[key] for key in wordnet.senses_of_noun(lemma)]} for lemma in lemmas]
    return {"senses": pd.DataFrame(senses), "nouns": pd.DataFrame(nouns)}


if __name__ == "__main__":
    source, output = Path(sys.argv[1]), Path(__file__).parent / "wordnet"
    for table, frame in build(source).items():
        frame.to_parquet(output / f"{table}.parquet", index=False, compression="zstd", compression_level=12)
        print(f"{table}: {len(frame):,} rows")
    header = (line for line in (source / "data.noun").read_text(encoding="utf-8").splitlines() if line.startswith(" "))
    (output / "LICENSE").write_text("".join(re.sub(r"^ +\d+ ?", "", line).rstrip() + "\n" for line in header))
