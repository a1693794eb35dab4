"""Pinned tables and figures with their notes, and the report made of them."""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go
import plotly.io as pio
from plotly.offline import get_plotlyjs

from cmf.errors import EXPECTED
from cmf.storage.checksums import fingerprint
from cmf.storage.folders import new_folder
from cmf.storage.manifests import Stored, write_json, write_manifest
from cmf.workspace.display import as_text
from cmf.workspace.shelves import survey
from cmf.workspace.store import Workspace

LONGEST_NOTE = 20_000  # characters
_STYLE = """body{font:16px/1.5 system-ui,sans-serif;max-width:64rem;margin:2rem auto;padding:0 1rem;color:#1c2733}
table{border-collapse:collapse;font-size:.9rem}td,th{padding:.25rem .7rem;text-align:left}
tr{border-bottom:1px solid #dde3ea}
section{margin:2.5rem 0;overflow-x:auto}p{white-space:pre-wrap}small{color:#5b6875}h2{margin-bottom:0}"""


@dataclass
class Pin:
    folder: Path
    title: str
    context: str  # the run or corpus that it came from, and the settings
    caption: str  # how to read it
    content: pd.DataFrame | go.Figure
    numbers: pd.DataFrame | None  # all that lies behind it, unrounded
    note: str

    @classmethod
    def read(cls, folder: Path) -> "Pin":
        stored = Stored(folder)
        table, numbers = (
            pd.read_parquet(stored.path(file)) if stored.has(file) else None
            for file in ("table.parquet", "numbers.parquet")
        )
        content = pio.from_json(stored.path("figure.json").read_bytes(), skip_invalid=True) if table is None else table
        return cls(
            folder,
            stored.manifest["title"],
            stored.manifest["context"],
            stored.manifest.get("caption", ""),
            content,
            table if numbers is None else numbers,
            _note_in(folder),
        )


def _note_in(folder: Path) -> str:
    return json.loads((folder / "note.json").read_bytes()) if (folder / "note.json").exists() else ""


def version_of(note: str) -> str:
    return fingerprint(note)


def annotate(workspace: Workspace, name: str, note: str, edited_version: str | None = None) -> str:
    """Save a note, and return what is stored. If the note has changed since the version that was edited, both stay."""
    with workspace.locked():
        folder = workspace.existing("pin", name)
        stored = _note_in(folder)
        if edited_version not in (None, version_of(stored)) and not note.startswith(stored):
            note = stored if stored.startswith(note) else f"{stored}\n\n{note}"
        write_json(folder / "note.json", note)
    return note


def _write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a table with its mixed columns as text, since Parquet wants one type in a column."""
    mixed = [name for name, column in table.items() if column.dtype == object]
    table.astype(dict.fromkeys(mixed, "string")).to_parquet(path, index=False)


def _is_pinned(workspace: Workspace, identity: str) -> bool:
    for name in workspace.names("pin"):
        with suppress(*EXPECTED):
            if Stored(workspace.place("pin", name)).manifest.get("identity") == identity:
                return True
    return False


def pin(
    workspace: Workspace,
    title: str,
    context: str,
    content: pd.DataFrame | go.Figure,
    caption: str = "",
    numbers: pd.DataFrame | None = None,
) -> bool:
    """Pin a copy, which outlives the run. Return False if just this is pinned already."""
    is_table = isinstance(content, pd.DataFrame)
    text = content.to_csv() if is_table else go.Figure(content, layout_template="none").to_json()
    identity = fingerprint(title, context, caption, text)
    if _is_pinned(workspace, identity):
        return False
    with workspace.scratch() as work:
        draft = new_folder(work)
        if is_table:
            _write_table(content, draft / "table.parquet")
        else:
            (draft / "figure.json").write_text(text, encoding="utf-8")
        if numbers is not None:
            _write_table(numbers, draft / "numbers.parquet")
        write_manifest(draft, title=title, context=context, caption=caption, identity=identity)
        workspace.add("pin", f"{time.time_ns()}-{os.urandom(3).hex()}", draft)
    return True


def pins(workspace: Workspace) -> tuple[list[Pin], dict[str, str]]:
    return survey(workspace.names("pin"), lambda name: Pin.read(workspace.place("pin", name)))


def _section(item: Pin) -> str:
    if isinstance(item.content, pd.DataFrame):
        body = as_text(item.content).to_html(index=False, border=0)
    else:
        figure = go.Figure(item.content, layout_template="plotly_white")
        body = figure.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False})
    top = f"<h2>{escape(item.title)}</h2><small>{escape(item.context)}</small><p>{escape(item.note)}</p>"
    return f"<section>{top}{body}<p><small>{escape(item.caption)}</small></p></section>"


def report(items: list[Pin]) -> str:
    """Return the report as one HTML file that needs nothing else."""
    script = f"<script>{get_plotlyjs()}</script>" if any(isinstance(item.content, go.Figure) for item in items) else ""
    head = f'<!doctype html><meta charset="utf-8"><title>CMF Explorer report</title><style>{_STYLE}</style>{script}'
    return f"{head}<h1>CMF Explorer report</h1>{''.join(map(_section, items))}"
