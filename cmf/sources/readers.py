"""One reader per source. A reader has `claims(files)` and `read(files, options, pool, earlier)`."""

from collections.abc import Sequence
from pathlib import Path
from types import ModuleType

from cmf.corpus.stored import StoredCorpus
from cmf.corpus.writing import store
from cmf.errors import CmfError
from cmf.sources import wikispeedia
from cmf.sources.files import File, gather
from cmf.sources.options import ImportOptions
from cmf.sources.tables import reader as tables
from cmf.sources.tables import schema
from cmf.sources.trim import most_linked
from cmf.sources.wiki import dump
from cmf.storage.pool import Pool

READERS = (wikispeedia, dump, tables)  # the first that claims the files reads them


def reader_for(files: list[File], options: ImportOptions) -> ModuleType:
    reader = next(reader for reader in READERS if reader.claims(files))
    if options.roles and reader is not tables:
        raise CmfError("These files are a wiki, which has no columns to give roles to.")
    return reader


def files_in(paths: Sequence[str | Path], scratch: Path) -> list[File]:
    if not (files := gather(paths, scratch)):
        raise CmfError(f"There are no files in {', '.join(repr(Path(path).name) for path in paths)}.")
    return files


def options_for(files: list[File], options: ImportOptions, earlier: StoredCorpus | None) -> ImportOptions:
    names = [name for file in files for name in (file.name, file.stem, file.place)]
    return schema.carried_options(earlier, options, names) if earlier else schema.with_schemas_options(options)


def import_files(
    paths: Sequence[str | Path], folder: Path, options: ImportOptions, pool: Pool, earlier: StoredCorpus | None = None
) -> None:
    """Store the files as a corpus. Those that are to extend an `earlier` corpus are read as its own were."""
    pool.progress.begin("Opening the files")
    files = files_in(paths, pool.scratch)
    options = options_for(files, options, earlier)
    draft = reader_for(files, options).read(files, options, pool, earlier)
    draft.options = schema.to_remember(options)
    draft.sources = [str(Path(path).expanduser().absolute()) for path in paths]
    draft = most_linked(draft, options.max_entities)
    draft.source = options.description or draft.source
    store(draft, folder, pool.progress)
