"""Listing what a workspace holds, and removing it on request."""

import json
from contextlib import suppress
from typing import Any

import pandas as pd

from cmf.errors import CmfError
from cmf.storage.folders import sweep
from cmf.storage.manifests import MANIFEST
from cmf.workspace import jobs
from cmf.workspace.store import Workspace


def _with_problems(rows: list[dict[str, Any]], problems: dict[str, str], columns: list[str]) -> pd.DataFrame:
    rows = [*rows, *({"name": name, "note": problem} for name, problem in problems.items())]
    return pd.DataFrame(rows, columns=[*columns, "note"]).convert_dtypes()


def corpora_table(workspace: Workspace) -> pd.DataFrame:
    corpora, problems = workspace.corpora()
    rows = [
        {
            "name": corpus.name,
            **corpus.counts(),
            "relations": ",".join(corpus.relations),
            "source": corpus.manifest["source"],
        }
        | {"note": "partial: its dump ended early" if corpus.manifest["partial"] else ""}
        for corpus in corpora
    ]
    return _with_problems(rows, problems, ["name", "entities", "categories", "words", "links", "relations", "source"])


def runs_table(workspace: Workspace) -> pd.DataFrame:
    runs, problems = workspace.runs()
    rows = [
        {"name": run.name, "corpus": run.corpus.name, "model": run.model, "relations": ",".join(run.settings.relations)}
        | {"seconds": round(run.manifest["seconds"], 1), "created": run.manifest["created"][:19], "note": ""}
        for run in runs
    ]
    return _with_problems(rows, problems, ["name", "corpus", "model", "relations", "seconds", "created"])


def _dependents(workspace: Workspace, corpus: str) -> list[str]:
    """Damaged and newer runs count too, as far as their manifests can be read."""
    found = [
        f"job '{job.title}'" for job in jobs.listing(workspace) if job.is_live and job.arguments.get("corpus") == corpus
    ]
    for name in workspace.names("run"):
        with suppress(OSError, ValueError, KeyError, CmfError):
            if json.loads((workspace.place("run", name) / MANIFEST).read_bytes())["corpus"] == corpus:
                found.append(f"run '{name}'")
    return found


def delete(workspace: Workspace, kind: str, name: str) -> None:
    with workspace.locked():
        folder = workspace.existing(kind, name)
        if kind == "corpus" and (users := _dependents(workspace, name)):
            raise CmfError(f"Corpus '{name}' is needed by {', '.join(users)}. Delete those first.")
        if kind == "corpus":
            with suppress(CmfError):
                corpus = workspace.corpus(name)
                workspace.discard(workspace.root / "cache" / corpus.manifest["hash"])
                workspace.discard(workspace.root / "link-scores" / corpus.hash)
        workspace.discard(folder)


def clean(workspace: Workspace, downloads: bool = False) -> int:
    """Remove cached matrices, checkpoints and leftovers. Returns the bytes freed."""
    if busy := [job.title for job in jobs.listing(workspace) if job.is_live]:
        raise CmfError(f"The cache is in use by: {', '.join(busy)}. Try again when that has ended.")
    folders = [workspace.root / name for name in ["cache", *(["downloads"] if downloads else [])]]
    freed = sum(path.stat().st_size for folder in folders for path in folder.rglob("*") if path.is_file())
    for folder in folders:
        workspace.discard(folder)
    sweep(workspace.root / "scratch")
    return freed
