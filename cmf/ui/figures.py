"""Plotly figures. Plotly reads tags in labels, so every name passes through `plain`."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

# Okabe and Ito's colours, then three of Tol's: all stay apart for colour-blind readers, on light and dark.
PALETTE = ["#2A8FD0", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56C4E9", "#C9BE2B", "#7B68C8", "#AA3355", "#88AA88"]
BLUE, ORANGE, GREEN, PINK = PALETTE[:4]
GREY = "#8895A2"
_KINDS = {"entity": BLUE, "category": ORANGE, "word": GREEN}


def colour_of(kind: str) -> str:
    return _KINDS.get(kind, PINK)


def plain(names: Iterable[object]) -> list[str]:
    return [escape(str(name), quote=False).replace("$", "&#36;") for name in names]  # $...$ would be TeX


def _figure(traces: Sequence[Any], height: int, x: str = "", y: str = "", **layout: Any) -> go.Figure:
    figure = go.Figure(
        traces, layout={"height": height, "margin": {"l": 10, "r": 10, "t": 10, "b": 10}, "colorway": PALETTE}
    )
    figure.update_layout(
        xaxis_title=x, yaxis_title=y, legend={"orientation": "h", "y": 1, "yanchor": "bottom"}, **layout
    )
    return figure.update_xaxes(automargin=True).update_yaxes(automargin=True)


def loss_curve(losses: Sequence[float]) -> go.Figure:
    line = go.Scatter(
        x=list(range(1, len(losses) + 1)),
        y=losses,
        mode="lines+markers" if len(losses) < 30 else "lines",
        line_color=BLUE,
    )
    return _figure([line], 200, "pass", "loss", xaxis_dtick=1 if len(losses) < 12 else None)


def degrees(series: dict[str, np.ndarray]) -> go.Figure:
    """The share that have at least so many, on log scales, where a heavy tail is a straight line."""
    traces = []
    for (name, counts), colour, dash in zip(series.items(), (BLUE, ORANGE), ("solid", "dot"), strict=False):
        values, times = np.unique(counts[counts > 0], return_counts=True)
        shares = np.cumsum(times[::-1])[::-1] / times.sum()
        traces.append(
            go.Scatter(
                x=values,
                y=shares,
                name=plain([name])[0],
                mode="lines" if len(values) > 9 else "lines+markers",
                line={"color": colour, "dash": dash},
            )
        )
    return _figure(
        traces,
        260,
        "count",
        "share with at least this many",
        xaxis={"type": "log", "dtick": 1},
        yaxis={"type": "log", "dtick": 1},
    )


def intervals(table: pd.DataFrame) -> go.Figure:
    """Table 1: a dot and its 95% interval for each run and benchmark."""
    traces, symbols = [], ("circle", "square", "diamond", "triangle-up", "cross")
    for index, (benchmark, rows) in enumerate(table.dropna(subset="spearman").groupby("benchmark", sort=False)):
        errors = {
            "array": 100 * (rows.high - rows.spearman),
            "arrayminus": 100 * (rows.spearman - rows.low),
            "width": 0,
        }
        marker = {"size": 9, "symbol": symbols[index % len(symbols)], "color": PALETTE[index % len(PALETTE)]}
        traces.append(
            go.Scatter(
                x=100 * rows.spearman,
                y=plain(rows.run),
                error_x=errors,
                name=plain([benchmark])[0],
                mode="markers",
                marker=marker,
                orientation="h",
            )
        )
    axis = {"type": "category", "autorange": "reversed"}
    return _figure(
        traces,
        130 + 30 * table.run.nunique(),
        "Spearman × 100",
        yaxis=axis,
        scattermode="group",
        scattergap=0.5,
        showlegend=True,
        xaxis_showgrid=True,
    )


def gains(table: pd.DataFrame) -> go.Figure:
    bars = [
        go.Bar(
            x=[plain(rows.model), plain(rows.relations.str.replace(",", " + "))],
            y=100 * rows.gain,
            name=plain([benchmark])[0],
        )
        for benchmark, rows in table.groupby("benchmark", sort=False)
    ]
    return _figure(bars, 340, y="points gained over links alone", showlegend=True)


def pairs(table: pd.DataFrame, x: str, y: str, marked: Sequence[int] = ()) -> go.Figure:
    """A point for each rated pair. Ranks run from the top right, so that agreement rises in every such plot."""
    lit = table.index.isin(marked)
    marker = {
        "color": np.where(lit, PALETTE[4], BLUE),
        "size": np.where(lit, 10, 6),
        "opacity": 0.7,
        "symbol": np.where(lit, "diamond", "circle"),
        "line_width": 0,
    }
    kind = go.Scattergl if len(table) > 5000 else go.Scatter
    points = kind(
        x=table[x],
        y=table[y],
        text=plain(table.entity_1 + " – " + table.entity_2),
        mode="markers",
        marker=marker,
        hoverinfo="text+x+y",
    )
    figure = _figure([points], 430, x.replace("_", " "), y.replace("_", " "))
    if x.endswith("rank"):
        figure.add_shape(
            type="line",
            x0=1,
            y0=1,
            x1=table[x].max(),
            y1=table[x].max(),
            line={"color": GREY, "dash": "dot", "width": 1},
        )
        figure.update_layout(xaxis_autorange="reversed", yaxis_autorange="reversed")
    return figure


def heat_map(scores: pd.DataFrame) -> go.Figure:
    names, axis = plain(scores.index), {"type": "category"}
    cells = go.Heatmap(
        z=scores.to_numpy(),
        x=names,
        y=names,
        colorscale="Cividis",
        xgap=2,
        ygap=2,
        texttemplate="%{z:.2f}" if len(names) < 16 else "",
    )
    return _figure([cells], min(900, 200 + 32 * len(names)), xaxis=axis, yaxis=axis | {"autorange": "reversed"})
