"""Benchmarks by name: built in, saved in the workspace, or a file."""

from functools import cache
from pathlib import Path

import pandas as pd

from cmf.errors import CmfError
from cmf.evaluation.benchmarks import BUILT_IN, Benchmark, built_in, read_benchmark
from cmf.sources.files import File
from cmf.sources.options import Layout
from cmf.storage.folders import new_folder
from cmf.storage.manifests import Stored, write_manifest
from cmf.workspace.store import Workspace

_built_in = cache(built_in)


def names(workspace: Workspace) -> list[str]:
    return [*BUILT_IN, *workspace.names("benchmark")]


def named(workspace: Workspace, name: str) -> Benchmark:
    if name.casefold() in BUILT_IN:
        return _built_in(name.casefold())
    folder = workspace.existing("benchmark", name)
    return workspace.open(folder, lambda: Benchmark(name, pd.read_parquet(Stored(folder).path("pairs.parquet"))))


def find(
    workspace: Workspace, name_or_file: str | Path, columns: str | None = None, layout: Layout | None = None
) -> Benchmark:
    if isinstance(name_or_file, str) and (name_or_file in names(workspace) or name_or_file.casefold() in BUILT_IN):
        return named(workspace, name_or_file)
    if not Path(name_or_file).expanduser().is_file():
        raise CmfError(
            f"'{name_or_file}' is neither a file nor a benchmark. The workspace has {', '.join(names(workspace))}; "
            "`cmf download` fetches others."
        )
    return read_benchmark(File.at(name_or_file), columns, layout)


def save(workspace: Workspace, benchmark: Benchmark, name: str) -> str:
    if name.casefold() in BUILT_IN:
        raise CmfError(f"'{name}' is a built-in benchmark. Choose another name.")
    workspace.check_free("benchmark", name)
    with workspace.scratch() as work:
        draft = new_folder(work)
        benchmark.pairs.to_parquet(draft / "pairs.parquet")
        write_manifest(draft, source=benchmark.name)
        return workspace.add("benchmark", name, draft)
