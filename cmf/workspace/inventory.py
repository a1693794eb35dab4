"""What a workspace holds, as plain columns. A command prints them without waiting for pandas to load."""

from typing import TYPE_CHECKING, Any

from cmf.workspace.editions import BUILT_IN, COMMON, EDITIONS, NEWER
from cmf.workspace.store import Workspace

if TYPE_CHECKING:
    import pandas as pd

Columns = dict[str, list[Any]]


def as_frame(columns: Columns) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(columns).convert_dtypes()


def _with_problems(rows: list[dict[str, Any]], problems: dict[str, str], columns: list[str]) -> Columns:
    rows = [*rows, *({"name": name, "note": problem} for name, problem in problems.items())]
    return {column: [row.get(column) for row in rows] for column in [*columns, "note"]}


def of_corpora(workspace: Workspace) -> Columns:
    corpora, problems = workspace.corpora()
    rows = [
        {
            "name": corpus.name,
            **corpus.counts(),
            "relations": ",".join(corpus.relations),
            "source": corpus.manifest["source"],
            "note": "partial: its dump ended early" if corpus.manifest["partial"] else "",
        }
        for corpus in corpora
    ]
    return _with_problems(rows, problems, ["name", "entities", "categories", "words", "links", "relations", "source"])


def offers(workspace: Workspace) -> dict[str, str]:
    """Return the built-in corpora that a workspace has no copy of yet, with what each would give it."""
    stored = {corpus.name: corpus.manifest["source"] for corpus in workspace.corpora()[0]}
    found = {name: EDITIONS[name].source for name in EDITIONS if name not in (BUILT_IN, NEWER)}
    if stored.get(BUILT_IN, COMMON.source) != COMMON.source:
        found = {NEWER: f"Newer than this workspace's {BUILT_IN}, which has one sense a noun. {COMMON.source}"} | found
    return {name: about for name, about in found.items() if name not in stored}


def of_runs(workspace: Workspace) -> Columns:
    runs, problems = workspace.runs()
    rows = [
        {
            "name": run.name,
            "corpus": run.corpus.name,
            "model": run.model,
            "relations": ",".join(run.settings.relations),
            "seconds": round(run.manifest["seconds"], 1),
            "created": run.manifest["created"][:19],
            "note": "",
        }
        for run in runs
    ]
    return _with_problems(rows, problems, ["name", "corpus", "model", "relations", "seconds", "created"])
