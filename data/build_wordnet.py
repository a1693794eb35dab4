"""Derive the built-in corpus from WordNet 3.0, as a folder of tables.

    apt-get install wordnet-base
    python data/build_wordnet.py /usr/share/wordnet

An entity is the first sense of a noun that is sense-tagged or used in two glosses. No benchmark is read.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from gensim.parsing.preprocessing import STOPWORDS

PARTS = {"noun": "1", "verb": "2", "adj": "35", "adv": "4"}  # the part's digits in a sense key
PART_OF_LETTER = {"n": "noun", "v": "verb", "a": "adj", "s": "adj", "r": "adv"}
ENDINGS = {
    "noun": "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y",
    "verb": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "adj": "er: est: er:e est:e",
    "adv": "",
}
# gensim's stop list holds a few plain nouns, and lacks some of the filler of dictionary prose.
FUNCTION_WORDS = (STOPWORDS - {"computer", "system", "fire", "bill", "mill", "interest", "cry", "detail"}) | {
    "having",
    "especially",
    "usually",
    "typically",
}
HYPERNYM, TOPIC = {"@", "@i"}, {";c"}
NOUN_FORM = {"+", "\\", "="}  # from a verb or adjective to its noun: derivation, pertainym, attribute


@dataclass
class Synset:
    lemmas: list[str]
    pointers: list[tuple[str, str]]  # (symbol, key of the target)
    gloss: str

    def targets(self, symbols: set[str]) -> list[str]:
        return [offset for symbol, offset in self.pointers if symbol in symbols]


def records(path: Path) -> Iterator[str]:
    """The lines of a database file, less the licence, whose lines are indented."""
    return (line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith(" "))


def read_synsets(folder: Path) -> dict[str, Synset]:
    """Every synset, keyed by its part of speech and offset."""
    synsets = {}
    for part in PARTS:
        for line in records(folder / f"data.{part}"):
            head, gloss = line.split(" | ", 1)
            fields = head.split()
            end = 4 + 2 * int(fields[3], 16)
            starts = range(end + 1, end + 1 + 4 * int(fields[end]), 4)
            pointers = [(fields[i], PART_OF_LETTER[fields[i + 2]] + fields[i + 1]) for i in starts]
            lemmas = [word.replace("_", " ") for word in fields[4:end:2]]
            synsets[part + fields[0]] = Synset(lemmas, pointers, gloss.strip())
    return synsets


class Lexicon:
    """Lemmas by part of speech, with their senses in order and how often they were tagged."""

    def __init__(self, folder: Path) -> None:
        self.senses: dict[str, dict[str, list[str]]] = {part: {} for part in PARTS}
        self.irregular: dict[str, dict[str, list[str]]] = {}
        self.tagged_nouns = set()
        for part in PARTS:
            for fields in map(str.split, records(folder / f"index.{part}")):
                lemma, count = fields[0].replace("_", " "), int(fields[2])
                self.senses[part][lemma] = [part + offset for offset in fields[-count:]]
                if part == "noun" and int(fields[-count - 1]):
                    self.tagged_nouns.add(lemma)
            self.irregular[part] = {form: bases for form, *bases in map(str.split, records(folder / f"{part}.exc"))}
        self.tags: Counter[tuple[str, str]] = Counter()
        for key, _, times in map(str.split, records(folder / "cntlist.rev")):
            lemma, code = key.split("%")
            self.tags[lemma.replace("_", " "), next(p for p in PARTS if code[0] in PARTS[p])] += int(times)

    def readings(self, form: str, part: str) -> list[tuple[str, str]]:
        rules = (rule.split(":") for rule in ENDINGS[part].split())
        stems = [form.removesuffix(ending) + base for ending, base in rules if form.endswith(ending)]
        candidates = [form, *self.irregular[part].get(form, []), *stems]
        return [(lemma, part) for lemma in candidates if lemma in self.senses[part]]

    def read(self, form: str) -> tuple[str, str]:
        """The most often tagged (lemma, part of speech) that a word form can be."""
        readings = [reading for part in PARTS for reading in self.readings(form, part)]
        return max(readings, key=self.tags.__getitem__, default=(form, ""))

    def analyse(self, gloss: str) -> tuple[list[str], list[tuple[str, str]]]:
        """A gloss's content words, as lemmas in order, and the (lemma, part) of each term that it mentions."""
        forms = re.findall(r"[a-z]+", gloss.lower())
        words, terms, covered = [], [], 0
        for start, form in enumerate(forms):
            if len(form) < 3 or form in FUNCTION_WORDS:
                continue
            lemma, part = self.read(form)
            words.append(lemma)
            if start < covered:
                continue
            for stop in range(min(start + 3, len(forms)), start + 1, -1):
                if compound := self.readings(" ".join(forms[start:stop]), "noun"):
                    terms.append(compound[0])
                    covered = stop
                    break
            else:
                if part:
                    terms.append((lemma, part))
        return words, terms


def nearest(offsets: Iterable[str], wanted: dict[str, str], synsets: dict[str, Synset]) -> Iterator[str]:
    """Each synset if it is wanted, else its closest wanted hypernyms."""
    for offset in offsets:
        yield from [offset] if offset in wanted else nearest(synsets[offset].targets(HYPERNYM), wanted, synsets)


def build(folder: Path) -> dict[str, pd.DataFrame]:
    synsets, lexicon = read_synsets(folder), Lexicon(folder)
    senses = lexicon.senses["noun"]
    glosses = {offset: lexicon.analyse(synset.gloss) for offset, synset in synsets.items() if offset.startswith("noun")}
    mentions = Counter(term for _, terms in glosses.values() for term in set(terms))
    chosen = {senses[noun][0] for noun in senses if noun in lexicon.tagged_nouns or mentions[noun, "noun"] >= 2}
    names = {
        offset: next(lemma for lemma in synsets[offset].lemmas if senses[lemma.lower()][0] == offset)
        for offset in sorted(chosen)
    }

    def category(offset: str) -> str:
        lemma = synsets[offset].lemmas[0]
        sense = senses[lemma.lower()].index(offset) + 1
        return lemma if sense == 1 else f"{lemma} ({sense})"

    rows: dict[str, list[tuple[str, str]]] = defaultdict(list)
    pending = []
    for offset, name in names.items():
        synset, (words, terms) = synsets[offset], glosses[offset]
        targets = [target for _, target in synset.pointers] + [lexicon.senses[part][term][0] for term, part in terms]
        # A verb or adjective is no entity, so it stands for its nouns: "medical" for medicine.
        targets += [noun for other in targets if other not in glosses for noun in synsets[other].targets(NOUN_FORM)]
        targets += nearest(synset.targets(HYPERNYM), names, synsets)
        rows["links"] += [(name, names[target]) for target in targets if target in names and target != offset]
        rows["categories"] += [(name, category(label)) for label in synset.targets(HYPERNYM | TOPIC)]
        rows["texts"].append((name, " ".join(words)))
        rows["summaries"].append((name, synset.gloss.split('; "')[0]))
        for lemma in synset.lemmas:
            if lemma != name and next(sense for sense in senses[lemma.lower()] if sense in names) == offset:
                rows["aliases"].append((name, lemma))
        pending += synset.targets(HYPERNYM | TOPIC)
    seen = set()
    while pending:
        if (offset := pending.pop()) not in seen:
            seen.add(offset)
            parents = synsets[offset].targets(HYPERNYM)
            rows["category_parents"] += [(category(offset), category(parent)) for parent in parents]
            pending += parents
    headers = {
        "links": ["source", "target"],
        "categories": ["entity", "category"],
        "category_parents": ["category", "parent"],
        "texts": ["entity", "text"],
        "summaries": ["entity", "summary"],
        "aliases": ["entity", "alias"],
    }
    return {table: pd.DataFrame(rows[table], columns=header).drop_duplicates() for table, header in headers.items()}


if __name__ == "__main__":
    source, output = Path(sys.argv[1]), Path(__file__).parent / "wordnet"
    for table, frame in build(source).items():
        frame.to_parquet(output / f"{table}.parquet", index=False, compression="zstd")
        print(f"{table}: {len(frame):,} rows")
    header = (line for line in (source / "data.noun").read_text(encoding="utf-8").splitlines() if line.startswith(" "))
    (output / "LICENSE").write_text("".join(re.sub(r"^ +\d+ ?", "", line).rstrip() + "\n" for line in header))
