"""The index of free text says which entities have each stem, in any field. It is built once and stored with the run."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from functools import cached_property
from pathlib import Path

import numpy as np

from cmf.corpus import language
from cmf.corpus.relation import read_texts
from cmf.corpus.text_column import TextColumn
from cmf.query.text.word_places import Lens
from cmf.storage.arrays import load_array
from cmf.storage.manifests import Stored

REVISION = 15  # Raise it when the index changes, so that it is built again.
LAST_CHARACTER = chr(0x10FFFF)
PARTS = ("indptr", "indices", "data")


class Index:
    def __init__(self, folder: Path, entities: int) -> None:
        self.stored, self.entities = Stored(folder), entities
        self.fields: list[str] = self.stored.manifest["fields"]
        self.language: str = self.stored.manifest["language"]
        self.stop_words = frozenset(self.stored.manifest["stop_words"])
        self.own_nouns = frozenset(self.stored.manifest["own_nouns"])  # These count only in a query that has no other.
        self.names: int = self.stored.manifest["names"]  # This many phrases are names, and the others are labels.
        self.stems: TextColumn = read_texts(self.stored.path("stems.parquet"), "stem")
        self.sizes, self.places, self.fame, self.is_minor = map(self._array, ("sizes", "places", "fame", "is_minor"))
        self.uses, self.phrases, self.holders, self.links = map(self._arrays, ("uses", "phrases", "holders", "links"))
        self.qualifiers, self.called, self.calling = map(self._arrays, ("qualifiers", "called", "calling"))

    def _array(self, name: str) -> np.ndarray:
        return load_array(self.stored.path(f"{name}.npy"))

    def _arrays(self, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        offsets, places, values = map(load_array, self.stored.paths(*(f"{name}.{part}.npy" for part in PARTS)))
        return offsets, places, values

    @cached_property
    def openings(self) -> np.ndarray:
        return self._array("openings")

    @cached_property
    def lens(self) -> Lens:
        return Lens(self._array("centre"), self._array("inverse"))

    @cached_property
    def common_stems(self) -> np.ndarray:
        return self._array("common")

    @cached_property
    def common_places(self) -> np.ndarray:
        return self._array("common_places")

    @cached_property
    def entity_places(self) -> np.ndarray:
        return self._array("entity_places")

    @cached_property
    def words(self) -> list[str]:
        return read_texts(self.stored.path("words.parquet"), "word").texts

    def stem_of(self, word: str) -> int | None:
        return self.stems.row_of(language.stems_of([word], self.language)[0])

    def form_of(self, word: str, stem: int) -> str:
        """Return a word if the corpus has it, or else the shortest of the corpus's words that have its stem."""
        if bisect_left(self.words, word) < bisect_right(self.words, word):
            return word
        start = self.stems[stem][:-1] or word[0]  # A stemmer may change the last letter that it leaves.
        alike = self.words[bisect_left(self.words, start) : bisect_left(self.words, start + LAST_CHARACTER)]
        wanted, stems = self.stems[stem], language.stems_of(alike, self.language)
        forms = [form for form, own in zip(alike, stems, strict=True) if own == wanted]
        return min(forms, key=len, default=word)

    def span(self, stem: int) -> slice:
        """Return where a stem's cells lie, in `uses` and in `places`."""
        return slice(*self.uses[0][stem : stem + 2])

    def uses_of(self, stem: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the entities that have a stem, and how much each uses it."""
        span = self.span(stem)
        return self.uses[1][span], self.uses[2][span]

    def holding(self, stem: int) -> int:
        return int(np.diff(self.uses[0][stem : stem + 2])[0])
