"""The models. Each is a module with `fit(fitting)` and `load(run)`, imported only when it is used."""

from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cmf.corpus.corpus import Corpus

_WALKS: dict[str, Any] = {"walks": 50, "walk_length": 10, "directed": False, "min_word_entities": 2}
_GENSIM = {"dimensions": 200, "negative": 5}


@dataclass(frozen=True)
class Model:
    module: str
    about: str
    defaults: dict[str, Any] = field(default_factory=dict)  # the settings that it takes
    needs: str | None = None  # the one relation that it reads; None if it takes any
    baseline: bool = True
    distributes: bool = False
    zero_is_unrelated: bool = False  # so a score of 0 makes no neighbour

    def code(self) -> ModuleType:
        return import_module(f"cmf.models.{self.module}")

    def lacks(self, corpus: "Corpus") -> str | None:
        """Why a corpus cannot feed this model."""
        if self.needs == "words" and "words" not in corpus.relations:
            return "the corpus has no text"
        return f"the corpus has no {self.needs}" if self.needs and self.needs not in corpus.relations else None


MODELS = {
    "cmf": Model(
        "default",
        "Coordinate matrix factorization with zero cells counted: fast, repeatable and the most accurate",
        {
            "dimensions": 200,
            "epochs": 6,
            "walks": 20,
            "walk_length": 10,
            "window": 3,
            "min_word_entities": 2,
            "top_cells": 1000,
        },
        baseline=False,
        distributes=True,
    ),
    "cmf-paper": Model(
        "paper",
        "The paper's model: SGD on the non-zero cells of three PPMI matrices",
        {"dimensions": 200, "epochs": 220, **_WALKS, "window": 5, "learning_rate": 0.01, "tolerance": 1e-4}
        | {"entity_penalty": 0.01, "category_penalty": 0.005, "word_penalty": 0.005},
        baseline=False,
    ),
    "ic": Model(
        "information",
        "Resnik's information content of the closest shared category",
        needs="categories",
        zero_is_unrelated=True,
    ),
    "sp": Model("paths", "Leacock-Chodorow on the shortest undirected link path", needs="links"),
    "id": Model("paths", "Leacock-Chodorow on directed links, the longer way round", needs="links"),
    "wlm": Model("wlm", "Milne and Witten's overlap of incoming links", needs="links", zero_is_unrelated=True),
    "sgm": Model(
        "skipgram",
        "gensim's skip-gram on the text, with a token for each link",
        {**_GENSIM, "epochs": None, "window": 10, "subsample": None},
        needs="words",
    ),
    "deepwalk": Model(
        "deepwalk",
        "gensim's skip-gram on the walks of all the graphs together",
        {**_GENSIM, "epochs": 1, **_WALKS, "window": 5, "subsample": 1e-3},
    ),
}
