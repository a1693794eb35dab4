"""The Python API. A corpus or run is kept in the workspace only if it is given a name."""

import logging
import shutil
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from cmf.corpus.corpus import Corpus
from cmf.corpus.listing import cells_of, reading_table
from cmf.corpus.writing import store
from cmf.errors import CmfError
from cmf.evaluation import classification, latex, scores
from cmf.evaluation import conflicts as table_three
from cmf.evaluation import labels as label_files
from cmf.evaluation.benchmarks import BUILT_IN, Benchmark, from_frame
from cmf.explore.run import Run
from cmf.models.registry import resolve
from cmf.printable import printable
from cmf.progress import Progress
from cmf.sources.files import File
from cmf.sources.options import ImportOptions, Layout
from cmf.sources.tables import reader as tables
from cmf.sources.trim import most_linked
from cmf.storage.folders import make_private, new_folder
from cmf.workspace import adding, extending, importing, ratings, training, upkeep
from cmf.workspace.aligning import aligning
from cmf.workspace.comparison import Comparison
from cmf.workspace.store import Workspace, survey
from cmf.workspace.tasks import Compare, Import

Ratings: TypeAlias = str | Path | pd.DataFrame


def _say(lines: Sequence[str]) -> None:
    """On standard error, unless the program has set up logging."""
    if lines:
        logging.getLogger("cmf").warning(printable("\n".join(lines)))


def _aloud() -> Progress:
    """It says each note as it comes: a guess, something left out, a download."""
    said: list[str] = []

    def say_new(progress: Progress) -> None:
        _say(progress.notes[len(said) :])
        said[:] = progress.notes

    return Progress(say_new)


def _accounted_for(corpus: Corpus) -> Corpus:
    _say(importing.account_of(corpus))
    return corpus


def _paths(sources: Sequence[object]) -> list[str]:
    if not sources or not all(isinstance(source, str | Path) for source in sources):
        raise CmfError("Give the paths of files. Tables in memory become a corpus through Corpus.from_frames.")
    return list(map(str, sources))


def corpus_from_frames(name: str | None, frames: dict[str, Any], options: ImportOptions) -> Corpus:
    workspace = Workspace.default()
    if name is not None:
        workspace.check_free("corpus", name)
    with ExitStack() as stack:
        work = stack.enter_context(workspace.scratch())
        draft = make_private(work / "frames")
        store(most_linked(tables.from_frames(frames, options), options.max_entities), draft, _aloud())
        if name is not None:
            return _accounted_for(load_corpus(workspace.add("corpus", name, draft)))
        corpus = Corpus(draft)
        corpus.scratch = work
        weakref.finalize(corpus.stored, stack.pop_all().close)
        return _accounted_for(corpus)


def load_corpus(name: str) -> Corpus:
    return Workspace.default().corpus(name)


def load_run(name: str) -> Run:
    return Workspace.default().run(name)


def import_corpus(
    *sources: str | Path, name: str, threads: int | None = None, scheduler: str = "", **options: Any
) -> Corpus:
    """Options are those of `cmf import`: roles, header, encoding, max_entities and so on."""
    if sources and not all(isinstance(source, str | Path) for source in sources):
        frames = {"links" if number == 1 else f"table {number}": one for number, one in enumerate(sources, 1)}
        return corpus_from_frames(name, frames, ImportOptions(**options))
    task = Import(
        name=name,
        sources=_paths(sources),
        options=ImportOptions(**options),
        threads=threads,
        scheduler=scheduler,
    )
    return _accounted_for(load_corpus(task.run(Workspace.default(), _aloud())))


def dry_run(*sources: str | Path, **options: Any) -> pd.DataFrame:
    """How `import_corpus` would read each column."""
    seen = importing.preview(Workspace.default(), _paths(sources), ImportOptions(**options))
    if seen.problem:
        raise seen.problem
    return reading_table(seen.records)


def table(corpus: Corpus | str, relation: str | None = None) -> pd.DataFrame:
    """What a relation stores: entity, value and weight. Without one, how each column of the files was read."""
    source = load_corpus(corpus) if isinstance(corpus, str) else corpus
    if relation is None:
        return reading_table(source.manifest.get("reading", []))
    return pd.concat(cells_of(source, relation), ignore_index=True)


def check(name: str | None = None) -> pd.DataFrame:
    """Verify stored files against their checksums. Each row's `status` is ok or damaged."""
    return upkeep.check(Workspace.default(), name)


def _kept(workspace: Workspace, corpus: Corpus, name: str) -> Corpus:
    """A named run needs a named corpus, so one made from frames is saved under the run's name."""
    if corpus.folder.parent == workspace.place("corpus", name).parent:
        return corpus
    for other in survey(workspace.names("corpus"), workspace.corpus)[0]:
        if other.hash == corpus.hash:
            return other
    with workspace.scratch() as work:
        copy = shutil.copytree(corpus.folder, new_folder(work) / "copy")
        return workspace.corpus(workspace.add("corpus", name, copy))


def train(
    corpus: Corpus | str = "wordnet",
    model: str = "cmf",
    *,
    name: str | None = None,
    threads: int | None = None,
    scheduler: str = "",
    align: Run | str | None = None,
    join: Run | str | None = None,
    **settings: Any,
) -> Run:
    """Settings are those of `cmf train`: relations, dimensions, seed, epochs and so on."""
    workspace = Workspace.default()
    source = workspace.corpus(corpus) if isinstance(corpus, str) else corpus
    other = join if isinstance(join, Run) else None
    if isinstance(settings.get("encoder"), str | Path):
        settings |= {"encoder": True, "encoder_model": settings["encoder"]}
    settings = {key: str(value) if isinstance(value, Path) else value for key, value in settings.items()}
    resolved = resolve(source, model, join=other.name if other else join, **settings)
    if name is not None:
        workspace.check_free("run", name)
        source = _kept(workspace, source, name)
    progress = _aloud()
    with ExitStack() as stack:
        work = stack.enter_context(workspace.holding("a run in a Python process", source))
        with aligning(workspace, progress, source, resolved, align) as turn:
            folder = turn(training.fit_in(work, workspace, progress, source, resolved, threads, scheduler, other))
        if name is not None:
            return workspace.run(workspace.add("run", name, folder))
        run = Run(folder, source, training.default_name(source, resolved))
        weakref.finalize(run.stored, stack.pop_all().close)  # its scorer may outlive the run, and needs the files
        return run


def _benchmarks(
    given: Sequence[Ratings | Sequence[Ratings]], columns: str | None, layout: Layout | None = None
) -> list[Benchmark]:
    def load(one: Any) -> Benchmark:
        if isinstance(one, pd.DataFrame):
            return from_frame(one, "frame", columns)
        return ratings.find(Workspace.default(), one, columns, layout)

    return [load(one) for group in given or BUILT_IN for one in (group if isinstance(group, list | tuple) else [group])]


def _run(run: Run | str) -> Run:
    return load_run(run) if isinstance(run, str) else run


def _runs(given: Run | str | Sequence[Run | str]) -> list[Run]:
    return [_run(run) for run in ([given] if isinstance(given, Run | str) else given)]


def extend(run: Run | str, *sources: str | Path | Corpus, name: str, **options: Any) -> Run:
    """A run with further entities, from files or from one corpus. The old vectors stay as they are."""
    workspace = Workspace.default()

    base = _run(run)
    given = sources[0] if len(sources) == 1 and isinstance(sources[0], Corpus) else None
    files = [given.name] if given else [Path(path).name for path in _paths(sources)]

    def read(work: Path) -> Corpus:
        return given or extending.read_files(_paths(sources), ImportOptions(**options), base.corpus, work, _aloud())

    return workspace.run(extending.extend_with(workspace, _aloud(), base, name, read, files))


def neighbors(run: Run | str, *queries: Any, **options: Any) -> pd.DataFrame:
    """See `Run.neighbors`."""
    return _run(run).neighbors(*queries, **options)


def search(run: Run | str, text: str, count: int = 10) -> pd.DataFrame:
    return _run(run).search(text, count)


def regions(run: Run | str) -> pd.DataFrame:
    return _run(run).regions()


def to_latex(table: pd.DataFrame) -> str:
    """A table from `compare` or `score`, for the booktabs package."""
    return latex.to_latex(table, ["model", "relations", *scores.setting_columns(table)])


def score(
    runs: Run | str | Sequence[Run | str],
    *benchmarks: Ratings,
    columns: str | None = None,
    distinct: bool = False,
    **layout: Any,
) -> pd.DataFrame:
    """Spearman's correlation, from -1 to 1, of each run on the pairs that all of them cover."""
    return scores.score(_runs(runs), _benchmarks(benchmarks, columns, Layout(**layout)), distinct)


def classify(
    runs: Run | str | Sequence[Run | str],
    labels: str | Path | pd.DataFrame | pd.Series,
    share: float = 0.1,
    columns: str | None = None,
    **layout: Any,
) -> pd.DataFrame:
    """Micro and macro F1, from 0 to 1, of labels predicted from a `share` of them. `attrs` has `notes`."""
    chosen = _runs(runs)
    if isinstance(labels, pd.DataFrame | pd.Series):
        given = label_files.from_frame(labels)
    else:
        given = label_files.read_labels(File.at(labels), chosen[0].corpus, columns, Layout(**layout))
    table = classification.classify(chosen, given, share)
    _say(table.attrs["notes"])
    return table


def runs(add: Any = None, *, corpus: Corpus | str | None = None, name: str | None = None) -> Any:
    """The table of runs. With `add`, a new run of those vectors: a file, a frame, or gensim's KeyedVectors."""
    workspace = Workspace.default()
    if add is None:
        return upkeep.runs_table(workspace)
    if corpus is None or name is None:
        raise CmfError("To add a run, give its corpus and its name too.")
    workspace.check_free("run", name)
    source = workspace.corpus(corpus) if isinstance(corpus, str) else _kept(workspace, corpus, name)
    return workspace.run(adding.add_given(workspace, _aloud(), source, name, add))


def conflicts(run: Run | str, benchmark: Ratings = "wordsim353", count: int = 10) -> pd.DataFrame:
    return table_three.conflicts(_run(run), _benchmarks([benchmark], None)[0], count).reset_index(drop=True)


def compare(
    corpus: Corpus | str = "wordnet",
    *benchmarks: Ratings,
    models: Sequence[str] = (),
    link_prediction: bool = False,
    seeds: int = 1,
    full: bool = False,
    threads: int | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Table 1. The runs that it fits are kept in the workspace, and reused. A setting that is a list is swept."""
    workspace, rated = Workspace.default(), _benchmarks(benchmarks, None)
    source = workspace.corpus(corpus) if isinstance(corpus, str) else _kept(workspace, corpus, corpus.name)
    task = Compare(
        corpus=source.name,
        models=list(models),
        link_prediction=link_prediction,
        settings=settings,
        seeds=seeds,
        full=full,
        threads=threads,
    )
    comparison = Comparison(workspace, task)
    if not benchmarks:
        comparison = comparison.by_default(rated, lambda note: _say([note]))
    comparison.fit(_aloud())
    return comparison.table(rated)
