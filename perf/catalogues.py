"""The tasks of related items, whose answers the model is never shown. quality.py prints them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from harness import DATA, WORKSPACE
from scipy import sparse

import cmf

MOVIELENS = DATA / "graphs" / "movielens"
WITHHELD = dict.fromkeys(["listed_in", "type", "rating"], "attribute")
SOURCES = {
    "netflix": ([DATA / "tables" / "netflix_titles.csv.xz"], WITHHELD),
    "netflix-cast": ([DATA / "tables" / "netflix_titles.csv.xz"], {"cast": "attribute"}),
    "steam-tags": ([DATA / "tables" / "steam.csv.xz"], {"tags": "attribute"}),
    "abt-buy": ([DATA / "tables" / "abt-buy"], {}),
    "films": ([MOVIELENS / "movies.csv.xz", MOVIELENS / "tags.csv.xz"], {"userId": "ignore"}),
    "rated-films": ([MOVIELENS], {"genres": "attribute"}),
    "movielens": ([MOVIELENS], {}),
    "lastfm": ([DATA / "tables" / "lastfm"], {}),
    "steam": ([DATA / "tables" / "steam.csv.xz"], {}),
    "simplewiki": ([DATA / "texts" / "simplewiki.jsonl.xz"], {}),
    "cora": ([DATA / "graphs" / "cora"], {}),
    "blogcatalog": ([DATA / "graphs" / "blogcatalog"], {}),
}
SMALL = "netflix-small"  # It has a thousand titles with their descriptions, and nothing else.
QUERIES = 1500


def corpus_named(name: str) -> cmf.Corpus:
    if name == SMALL and not WORKSPACE.is_taken("corpus", name):
        titles = pd.read_csv(SOURCES["netflix"][0][0]).sample(1000, random_state=0)
        chosen = titles[["show_id", "title", "description", "listed_in"]]
        cmf.Corpus.from_frames(name, titles=chosen, roles={"listed_in": "attribute"})
    if name in SOURCES and not WORKSPACE.is_taken("corpus", name):
        cmf.import_corpus(*SOURCES[name][0], name=name, roles=SOURCES[name][1])
    return WORKSPACE.corpus(name)


@dataclass
class Task:
    queries: np.ndarray
    worth: np.ndarray  # This says how good each entity is as a neighbour of each query.
    count: int = 10
    barred: np.ndarray | None = None

    def score(self, run: cmf.Run) -> float:
        scores = np.nan_to_num(np.stack([run.scorer.against(query) for query in self.queries]), nan=-2)
        scores += np.random.default_rng(0).random(scores.shape[1]) * 1e-6  # Ties fall at random.
        scores[np.arange(len(scores)), self.queries] = -3
        if self.barred is not None:
            scores[self.barred] = -3
        return 100 * np.take_along_axis(self.worth, np.argpartition(-scores, self.count)[:, : self.count], 1).mean()


def _sharing(corpus: str, withheld: str, asked: np.ndarray | bool = True) -> Task:
    """A neighbour is worth the Jaccard overlap of a column of lists, which the model was not shown."""
    lists = cmf.rows(corpus_named(corpus))[withheld]
    labels = lists.explode().dropna()
    cells = np.ones(len(labels), np.float32), (labels.index, labels.factorize()[0])
    has = sparse.csr_array(cells, shape=(len(lists), labels.nunique())).sign()
    counts = has.sum(axis=1)
    queries = np.random.default_rng(0).permutation(np.flatnonzero(counts * asked))[:QUERIES]
    shared = (has[queries] @ has.T).toarray()
    return Task(queries, shared / (counts[queries, None] + counts - shared))


@cache
def netflix() -> Task:
    return _sharing("netflix", "listed_in")


@cache
def netflix_small() -> Task:
    return _sharing(SMALL, "listed_in")


@cache
def netflix_cast() -> Task:
    """All the other columns are there, the coarse ones too. A neighbour should share an actor."""
    jaccard = _sharing("netflix-cast", "cast")
    return Task(jaccard.queries, np.sign(jaccard.worth))


@cache
def steam_tags() -> Task:
    return _sharing("steam-tags", "tags")


@cache
def abt_buy() -> Task:
    """The first result in the other shop should be the twin."""
    ids = pd.Index(corpus_named("abt-buy").ids)
    first, second = (ids.get_indexer(side) for _, side in pd.read_csv(DATA / "tables" / "abt-buy-twins.csv").items())
    twins = np.zeros((len(ids), len(ids)), np.float32)
    twins[first, second] = twins[second, first] = 1
    queries, shops = np.flatnonzero(twins.any(axis=1)), ids.str[0].to_numpy()
    return Task(queries, twins[queries], 1, shops[queries, None] == shops)


@cache
def films() -> Task:
    """A neighbour should be among the 50 films most often rated with the query, which has 20 ratings or more."""
    rated = corpus_named("movielens")
    seen = rated.relations["userId"].matrix.whole().sign()[rated.rows_of(corpus_named("films"))]
    queries = np.flatnonzero(seen.sum(axis=1) >= 20)
    together = (seen[queries] @ seen.T).toarray()
    together[np.arange(len(queries)), queries] = -1
    worth = np.zeros(together.shape, np.float32)
    np.put_along_axis(worth, np.argsort(-together, kind="stable")[:, :50], 1, 1)
    return Task(queries, worth)


@cache
def rated_films() -> Task:
    """A film with ten ratings or more should be among films of its genres."""
    return _sharing("rated-films", "genres", corpus_named("rated-films").relations["userId"].lengths >= 10)


TASKS = {"netflix": netflix, SMALL: netflix_small, "netflix-cast": netflix_cast}
TASKS |= {"steam-tags": steam_tags, "abt-buy": abt_buy, "films": films, "rated-films": rated_films}
