"""The task that fetches a published corpus or benchmark, and imports it."""

import os
import shutil
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from cmf.corpus.stored import StoredCorpus
from cmf.errors import CmfError
from cmf.evaluation.benchmarks import Benchmark, read_benchmark
from cmf.printable import size
from cmf.progress import Progress
from cmf.sources.downloads.fetch import Client, Remote, Unreachable
from cmf.sources.downloads.published import BENCHMARKS, PUBLISHED, Published, check_known, find_dump, licence_of
from cmf.sources.files import gather
from cmf.sources.options import ImportOptions
from cmf.storage.folders import is_ours, new_folder, publish
from cmf.storage.manifests import MARK
from cmf.workspace import ratings
from cmf.workspace.importing import import_corpus
from cmf.workspace.store import Workspace
from cmf.workspace.tasks import Download, Import


def _own_folder(workspace: Workspace, source: str, work: Path) -> Path:
    """Return a folder for a download. It is named after the source, unless the user has a folder of that name."""
    marked = new_folder(work)
    (marked / MARK).touch()
    folders = (workspace.root / "downloads" / (source if number == 1 else f"{source}-{number}") for number in count(1))
    return next(folder for folder in folders if publish(marked, folder) or is_ours(folder))


def _fetch(client: Client, remotes: list[Remote], folder: Path, source: str, title: str) -> list[Path]:
    total = sum(remote.size or 0 for remote in remotes)
    client.progress.note(f"{title}: {size(total) if total else 'size unknown'}. Licence: {licence_of(source)}.")
    folder.mkdir(exist_ok=True)
    free = shutil.disk_usage(folder).free
    if total - sum(path.stat().st_size for path in folder.iterdir()) > free:
        raise CmfError(f"The disk is too full: {source} takes {size(total)}, and {size(free)} is free.")
    try:
        with FileLock(folder / "download.lock", timeout=0):
            return [client.fetch(remote, folder) for remote in remotes]
    except Timeout:
        raise CmfError(f"{source} is already being downloaded into this workspace.") from None


def _wiki(workspace: Workspace, progress: Progress, task: Download, name: str, folder: Path) -> str:
    source = task.source.casefold()
    client = Client(progress, task.contact or os.environ.get("CMF_CONTACT", ""))
    dump = find_dump(client, source, [begun.name for begun in folder.glob("*/")])
    title = f"MediaWiki dump of {source}, {dump.date}"
    paths = _fetch(client, dump.remotes, folder / dump.folder, source, title)
    options = ImportOptions(max_entities=task.max_entities, description=title)
    return import_corpus(workspace, progress, Import(name=name, sources=list(map(str, paths)), options=options))


def _benchmark(paths: list[Path], published: Published, work: Path) -> Benchmark:
    files = [file for file in gather(paths, work) if file.name.endswith(published.member)]
    if not files:
        raise CmfError(f"It holds no {published.member}.")
    benchmark = read_benchmark(files[0])
    if len(benchmark.pairs) != published.count:
        raise CmfError(f"It holds {len(benchmark.pairs):,} pairs, not {published.count:,}.")
    return benchmark


def _published(workspace: Workspace, progress: Progress, task: Download, name: str, folder: Path, work: Path) -> str:
    """Fetch and store a published corpus or benchmark, and return its name.

    It has no checksum, so it is checked by reading it. What fails is not kept, or every retry would reuse it.
    """
    source, client = task.source.casefold(), Client(progress)
    published = PUBLISHED[source]
    paths = _fetch(client, published.remotes(client), folder, source, source)

    def check(corpus: StoredCorpus) -> None:
        if not task.max_entities and corpus.size != published.count:
            raise CmfError(f"It holds {corpus.size:,} entities, not {published.count:,}.")

    options = ImportOptions(max_entities=task.max_entities)
    try:
        if source not in BENCHMARKS:
            return import_corpus(
                workspace, progress, Import(name=name, sources=list(map(str, paths)), options=options), check
            )
        benchmark = _benchmark(paths, published, work)
    except CmfError as error:
        for path in paths:
            path.unlink()
        raise CmfError(f"The download is not what was published, and was discarded. {error}") from error
    return ratings.save(workspace, benchmark, name)


def download(workspace: Workspace, progress: Progress, task: Download) -> str:
    """Fetch and import a corpus or benchmark, and return its name."""
    source = task.source.casefold()
    check_known(source)
    name = task.name or source
    workspace.check_free("benchmark" if source in BENCHMARKS else "corpus", name)
    progress.begin("Asking the server")
    with workspace.holding(f"job '{task.title}'", workspace.root / "downloads") as work:
        folder = _own_folder(workspace, source, work)
        try:
            if source in PUBLISHED:
                return _published(workspace, progress, task, name, folder, work)
            return _wiki(workspace, progress, task, name, folder)
        except Unreachable as error:
            command = "cmf benchmarks --add FILE" if source in BENCHMARKS else "cmf import FILE..."
            advice = f"To go on without it, fetch the files by hand and run: {command} --name {name}"
            raise CmfError(f"{error} {advice}") from error
