"""The task that fetches a published corpus or benchmark, and imports it."""

import shutil
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from cmf.corpus.corpus import Corpus
from cmf.errors import CmfError
from cmf.evaluation.benchmarks import read_benchmark
from cmf.models.estimate import size
from cmf.progress import Progress
from cmf.sources.downloads.fetch import Client, Unreachable
from cmf.sources.downloads.published import BENCHMARKS, PUBLISHED, WIKI_LICENCE, Published, check_known, find_dump
from cmf.sources.files import gather
from cmf.sources.options import ImportOptions
from cmf.storage.folders import is_ours, new_folder, publish
from cmf.storage.manifests import MARK
from cmf.workspace import ratings
from cmf.workspace.importing import import_corpus
from cmf.workspace.store import Workspace
from cmf.workspace.tasks import Download, Import


def _own_folder(workspace: Workspace, source: str, work: Path) -> Path:
    """Named after the source, unless the user has a folder of that name."""
    marked = new_folder(work)
    (marked / MARK).touch()
    folders = (workspace.root / "downloads" / (source if number == 1 else f"{source}-{number}") for number in count(1))
    return next(folder for folder in folders if publish(marked, folder) or is_ours(folder))


def _not_as_published(paths: list[Path], what: str) -> CmfError:
    for path in paths:
        path.unlink()
    return CmfError(f"The download holds {what}, so it is not what was published, and was discarded.")


def _fetch(folder: Path, progress: Progress, source: str) -> list[Path]:
    client, published = Client(), PUBLISHED.get(source)
    progress.begin("Asking the server")
    if published:
        remotes = published.remotes(client)
    else:
        date, remotes = find_dump(client, source, [begun.name for begun in folder.glob("*/")])
        folder /= date
    total = sum(remote.size or 0 for remote in remotes)
    licence = published.licence if published else WIKI_LICENCE
    progress.note(f"{source}: {size(total) if total else 'size unknown'}. Licence: {licence}.")
    folder.mkdir(exist_ok=True)
    free = shutil.disk_usage(folder).free
    if total - sum(path.stat().st_size for path in folder.iterdir()) > free:
        raise CmfError(f"The disk is too full: {source} takes {size(total)}, and {size(free)} is free.")
    try:
        with FileLock(folder / "download.lock", timeout=0):
            return [client.fetch(remote, folder, progress) for remote in remotes]
    except Timeout:
        raise CmfError(f"{source} is already being downloaded into this workspace.") from None


def _keep_benchmark(workspace: Workspace, paths: list[Path], published: Published, name: str, work: Path) -> str:
    files = [file for file in gather(paths, work) if file.name.endswith(published.member)]
    if not files:
        raise _not_as_published(paths, f"no {published.member}")
    benchmark = read_benchmark(files[0])
    if len(benchmark.pairs) != published.count:
        raise _not_as_published(paths, f"{len(benchmark.pairs):,} pairs, not {published.count:,}")
    return ratings.save(workspace, benchmark, name)


def download(workspace: Workspace, progress: Progress, task: Download) -> str:
    """Returns the name of the corpus or benchmark."""
    source = task.source.casefold()
    check_known(source)
    name, published = task.name or source, PUBLISHED.get(source)
    workspace.check_free("benchmark" if source in BENCHMARKS else "corpus", name)
    options = ImportOptions(max_entities=task.max_entities)
    with workspace.holding(f"job '{task.title}'", workspace.root / "downloads") as work:
        try:
            paths = _fetch(_own_folder(workspace, source, work), progress, source)
        except Unreachable as error:
            command = "cmf benchmarks --add FILE" if source in BENCHMARKS else "cmf import FILE..."
            advice = f"To go on without it, fetch the files by hand and run: {command} --name {name}"
            raise CmfError(f"{error} {advice}") from error
        if source in BENCHMARKS:
            return _keep_benchmark(workspace, paths, BENCHMARKS[source], name, work)

        def check(corpus: Corpus) -> None:
            if published and not task.max_entities and corpus.size != published.count:
                raise _not_as_published(paths, f"{corpus.size:,} entities, not {published.count:,}")

        importing = Import(name=name, sources=list(map(str, paths)), options=options)
        return import_corpus(workspace, progress, importing, check)
