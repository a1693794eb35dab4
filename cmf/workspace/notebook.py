"""Pinned tables and figures with their notes, and the report made of them."""

import json
import os
import time
from dataclasses import dataclass
from html import escape
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go
import plotly.io as pio
from plotly.offline import get_plotlyjs

from cmf.storage.folders import new_folder
from cmf.storage.manifests import Stored, write_json, write_manifest
from cmf.workspace.store import Workspace, survey

_STYLE = """body{font:16px/1.5 system-ui,sans-serif;max-width:64rem;margin:2rem auto;padding:0 1rem;color:#1c2733}
table{border-collapse:collapse;font-size:.9rem}td,th{padding:.25rem .7rem;text-align:left}
tr{border-bottom:1px solid #dde3ea}
section{margin:2.5rem 0;overflow-x:auto}p{white-space:pre-wrap}small{color:#5b6875}h2{margin-bottom:0}"""


@dataclass
class Pin:
    folder: Path
    title: str
    context: str  # the run or corpus that it came from
    content: pd.DataFrame | go.Figure
    note: str

    @classmethod
    def read(cls, folder: Path) -> "Pin":
        stored, note = Stored(folder), folder / "note.json"
        if stored.has("table.parquet"):
            content = pd.read_parquet(stored.path("table.parquet"))
        else:
            content = pio.from_json(stored.path("figure.json").read_bytes(), skip_invalid=True)
        text = json.loads(note.read_bytes()) if note.exists() else ""
        return cls(folder, stored.manifest["title"], stored.manifest["context"], content, text)

    def annotate(self, note: str) -> None:
        write_json(self.folder / "note.json", note)


def pin(workspace: Workspace, title: str, context: str, content: pd.DataFrame | go.Figure) -> None:
    """A copy, so it outlives the run."""
    with workspace.scratch() as work:
        draft = new_folder(work)
        if isinstance(content, pd.DataFrame):
            content.to_parquet(draft / "table.parquet", index=False)
        else:
            (draft / "figure.json").write_text(go.Figure(content, layout_template="none").to_json(), encoding="utf-8")
        write_manifest(draft, title=title, context=context)
        workspace.add("pin", f"{time.time_ns()}-{os.urandom(3).hex()}", draft)


def pins(workspace: Workspace) -> tuple[list[Pin], dict[str, str]]:
    return survey(workspace.names("pin"), lambda name: Pin.read(workspace.place("pin", name)))


def report(items: list[Pin]) -> str:
    """One HTML file that needs nothing else."""
    sections = []
    for item in items:
        if isinstance(item.content, pd.DataFrame):
            body = item.content.to_html(index=False, border=0, na_rep="", float_format="{:.4g}".format)
        else:
            figure = go.Figure(item.content, layout_template="plotly_white")
            body = figure.to_html(full_html=False, include_plotlyjs=False, config={"displayModeBar": False})
        sections.append(
            f"<section><h2>{escape(item.title)}</h2><small>{escape(item.context)}</small><p>{escape(item.note)}</p>{body}</section>"
        )
    script = f"<script>{get_plotlyjs()}</script>" if any(isinstance(item.content, go.Figure) for item in items) else ""
    head = f'<!doctype html><meta charset="utf-8"><title>CMF Explorer report</title><style>{_STYLE}</style>{script}'
    return f"{head}<h1>CMF Explorer report</h1>{''.join(sections)}"
