"""The Python API. A corpus or run is kept in the workspace only if it is given a name."""

import shutil
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cmf.corpus.corpus import Corpus
from cmf.corpus.relation import ENTITY
from cmf.corpus.writing import store
from cmf.evaluation import conflicts as table_three
from cmf.evaluation import scores
from cmf.evaluation.benchmarks import BUILT_IN, Benchmark, from_frame
from cmf.explore import export, neighbors, relate
from cmf.models import run as fitted
from cmf.models.settings import resolve
from cmf.models.vectors import space_of
from cmf.progress import Progress
from cmf.sources.tables import reader as tables
from cmf.sources.tables.sheets import as_text, with_index
from cmf.storage.folders import new_folder
from cmf.workspace import comparison, importing, ratings, training
from cmf.workspace.store import Workspace

Ratings: TypeAlias = str | Path | pd.DataFrame


def corpus_from_frames(name: str | None = None, **frames: pd.DataFrame) -> Corpus:
    workspace = Workspace.default()
    if name is not None:
        workspace.check_free("corpus", name)
    with ExitStack() as stack:
        work = stack.enter_context(workspace.scratch())
        draft = work / "frames"
        draft.mkdir()
        store(tables.from_frames(frames), draft, Progress())
        if name is not None:
            with workspace.locked():
                return load_corpus(workspace.add("corpus", name, draft))
        corpus = Corpus(draft)
        corpus.scratch = work
        weakref.finalize(corpus, stack.pop_all().close)
        return corpus


class Run(fitted.Run):
    @property
    def names(self) -> list[str]:
        return self.corpus.names

    @property
    def vectors(self) -> np.ndarray:
        """A read-only unit vector for each of `names`; zero where there was nothing to learn from."""
        return space_of(self, ENTITY).vectors

    @property
    def losses(self) -> list[float]:
        return self.manifest["losses"]

    def vector(self, name: str, kind: str = ENTITY) -> np.ndarray:
        return np.array(neighbors.vector_of(self, neighbors.locate(self, name, kind)))

    def neighbors(self, *names: str, kind: str = ENTITY, count: int = 10) -> pd.DataFrame:
        return neighbors.neighbors(self, names, kind, count)

    def nearest_to_text(self, text: str, count: int = 10) -> pd.DataFrame:
        return neighbors.nearest_to_text(self, text, count).reset_index(drop=True)

    def relatedness(self, first: str, second: str) -> float:
        """NaN if the model has no answer."""
        left, right = (np.array([self.corpus.lookup.find(name)]) for name in (first, second))
        return float(self.scorer.pairs(left, right)[0])

    def explain(self, first: str, second: str) -> pd.DataFrame:
        return relate.explanation(self, first, second)

    def to_gensim(self, *kinds: str) -> Any:
        """gensim's KeyedVectors, of the entities unless other kinds are named."""
        from gensim.models import KeyedVectors

        names, _, vectors = export.collect(self, kinds or [ENTITY])
        keyed = KeyedVectors(vectors.shape[1])
        keyed.add_vectors(export.unique_keys(names, str), vectors)
        return keyed


def load_corpus(name: str) -> Corpus:
    return Workspace.default().corpus(name)


def load_run(name: str) -> Run:
    run = Workspace.default().run(name)
    return Run(run.folder, run.corpus)


def import_corpus(*sources: str | Path, name: str, **options: Any) -> Corpus:
    return load_corpus(importing.import_corpus(Workspace.default(), Progress(), sources, name, **options))


def _kept(workspace: Workspace, corpus: Corpus, name: str) -> Corpus:
    """A named run needs a named corpus, so one made from frames is saved under the run's name."""
    if corpus.folder.parent == workspace.place("corpus", name).parent:
        return corpus
    if same := [other for other in workspace.corpora()[0] if other.hash == corpus.hash]:
        return same[0]
    with workspace.scratch() as work:
        shutil.copytree(corpus.folder, draft := new_folder(work) / "copy")
        with workspace.locked():
            return workspace.corpus(workspace.add("corpus", name, draft))


def train(
    corpus: Corpus | str = "wordnet",
    model: str = "cmf",
    *,
    name: str | None = None,
    threads: int | None = None,
    scheduler: str = "",
    **settings: Any,
) -> Run:
    """Settings are those of `cmf train`: relations, dimensions, seed, epochs and so on."""
    workspace = Workspace.default()
    source = workspace.corpus(corpus) if isinstance(corpus, str) else corpus
    if name is not None:
        workspace.check_free("run", name)
        kept = _kept(workspace, source, name).name
        return load_run(training.train(workspace, Progress(), kept, name, threads, scheduler, model=model, **settings))
    resolved = resolve(source, model, **settings)
    with ExitStack() as stack:
        work = stack.enter_context(workspace.scratch())
        run = Run(training.fit_in(work, workspace, Progress(), source, resolved, threads, scheduler), source)
        run.name = training.default_name(source, resolved)
        weakref.finalize(run, stack.pop_all().close)
        return run


def _benchmarks(given: Sequence[Ratings | Sequence[Ratings]], columns: str | None) -> list[Benchmark]:
    def load(one: Any) -> Benchmark:
        if isinstance(one, pd.DataFrame):
            return Benchmark("frame", from_frame(as_text(with_index(one)), "frame", columns))
        return ratings.find(Workspace.default(), one, columns)

    return [load(one) for group in given or BUILT_IN for one in (group if isinstance(group, list | tuple) else [group])]


def _run(run: fitted.Run | str) -> fitted.Run:
    return load_run(run) if isinstance(run, str) else run


def score(
    runs: fitted.Run | str | Sequence[fitted.Run | str],
    *benchmarks: Ratings,
    columns: str | None = None,
    distinct: bool = False,
) -> pd.DataFrame:
    """Spearman's correlation, from -1 to 1, of each run on the pairs that all of them cover."""
    listed = [runs] if isinstance(runs, fitted.Run | str) else runs
    return scores.score([_run(run) for run in listed], _benchmarks(benchmarks, columns), distinct)


def conflicts(run: fitted.Run | str, benchmark: Ratings = "wordsim353", count: int = 10) -> pd.DataFrame:
    return table_three.conflicts(_run(run), _benchmarks([benchmark], None)[0], count).reset_index(drop=True)


def compare(
    corpus: Corpus | str = "wordnet",
    *benchmarks: Ratings,
    models: Sequence[str] = (),
    link_prediction: bool = False,
    **settings: Any,
) -> pd.DataFrame:
    """Table 1. The runs that it fits are kept in the workspace, and reused."""
    workspace, rated = Workspace.default(), _benchmarks(benchmarks, None)
    source = workspace.corpus(corpus) if isinstance(corpus, str) else _kept(workspace, corpus, corpus.name)
    comparison.compare(workspace, Progress(), source.name, models, link_prediction, **settings)
    settings.pop("threads", None)
    plan = comparison.plan(source, models, **settings)
    if link_prediction:
        return comparison.link_table(workspace, plan)
    return comparison.table_one(plan, list(plan.finished(workspace).values()), rated)
