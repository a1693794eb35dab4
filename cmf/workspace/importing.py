"""The tasks that bring data in: import and download."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cmf.corpus.corpus import Corpus
from cmf.errors import CmfError
from cmf.evaluation.benchmarks import read_benchmark
from cmf.models.estimate import size
from cmf.progress import Progress
from cmf.sources.downloads.fetch import Client, Remote, Unreachable
from cmf.sources.downloads.published import BENCHMARKS, PUBLISHED, WIKI_LICENCE, check_known, find_dump
from cmf.sources.files import gather
from cmf.sources.options import ImportOptions
from cmf.sources.readers import import_files
from cmf.storage.folders import new_folder
from cmf.storage.pool import open_pool
from cmf.workspace import ratings
from cmf.workspace.store import Workspace


def import_corpus(
    workspace: Workspace,
    progress: Progress,
    sources: Sequence[str | Path],
    name: str,
    threads: int | None = None,
    scheduler: str = "",
    expected: int | None = None,
    **options: Any,
) -> str:
    """Returns the corpus's name. `expected` is how many entities a download must hold."""
    workspace.check_free("corpus", name)
    with workspace.scratch() as work, open_pool(work, progress, threads, scheduler) as pool:
        import_files(sources, draft := new_folder(work), ImportOptions(**options), pool)
        if expected and (found := Corpus(draft).size) != expected:
            raise _not_as_published(sources, f"{found:,} entities, not {expected:,}")
        with workspace.locked():
            return workspace.add("corpus", name, draft)


def _not_as_published(paths: Sequence[str | Path], what: str) -> CmfError:
    for path in paths:
        Path(path).unlink()
    return CmfError(f"The download holds {what}, so it is not what was published, and was discarded.")


def _fetch(workspace: Workspace, progress: Progress, source: str) -> list[Path]:
    client, folder = Client(), workspace.root / "downloads" / source
    remotes: list[Remote]
    progress.begin("Asking the server")
    if published := PUBLISHED.get(source):
        remotes = published.remotes(client)
    else:
        date, remotes = find_dump(client, source, [begun.name for begun in folder.glob("*/")])
        folder /= date
    total = sum(remote.size or 0 for remote in remotes)
    licence = published.licence if published else WIKI_LICENCE
    progress.note(f"{source}: {size(total) if total else 'size unknown'}. Licence: {licence}.")
    folder.mkdir(parents=True, exist_ok=True)
    if total - sum(path.stat().st_size for path in folder.iterdir()) > (free := shutil.disk_usage(folder).free):
        raise CmfError(f"The disk is too full: {source} takes {size(total)}, and {size(free)} is free.")
    try:
        with FileLock(folder / "download.lock", timeout=0):
            return [client.fetch(remote, folder, progress) for remote in remotes]
    except Timeout:
        raise CmfError(f"{source} is already being downloaded into this workspace.") from None


def download(workspace: Workspace, progress: Progress, source: str, name: str | None = None, **options: Any) -> str:
    """Returns the name of the corpus or benchmark."""
    check_known(source := source.casefold())
    name, published, is_benchmark = name or source, PUBLISHED.get(source), source in BENCHMARKS
    workspace.check_free("benchmark" if is_benchmark else "corpus", name)
    try:
        paths = _fetch(workspace, progress, source)
    except Unreachable as error:
        by_hand = f"cmf benchmarks --add FILE --name {name}" if is_benchmark else f"cmf import FILE... --name {name}"
        raise CmfError(f"{error} To go on without it, fetch the files by hand and run: {by_hand}") from error
    if not (published and is_benchmark):
        expected = published.count if published and not options.get("max_entities") else None
        return import_corpus(workspace, progress, paths, name, expected=expected, **options)
    with workspace.scratch() as work:
        if not (files := [file for file in gather(paths, work) if file.name.endswith(published.member)]):
            raise _not_as_published(paths, f"no {published.member}")
        benchmark = read_benchmark(files[0])
    if len(benchmark.pairs) != published.count:
        raise _not_as_published(paths, f"{len(benchmark.pairs):,} pairs, not {published.count:,}")
    return ratings.save(workspace, benchmark, name)
