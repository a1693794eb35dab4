"""Plotly figures. Plotly reads tags in labels, so every name passes through `plain`."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cmf.ui.kit.charts import figure_of
from cmf.ui.kit.palette import BLUE, GREY, ORANGE, PALETTE

LONGEST_TICK = 24  # characters
_AXES = {"human_rank": "people's rank", "model_rank": "model's rank", "rating": "people's rating"}


def plain(names: Iterable[object]) -> list[str]:
    return [escape(str(name), quote=False).replace("$", "&#36;") for name in names]  # $...$ would be TeX


def degrees(series: dict[str, np.ndarray]) -> go.Figure:
    """Draw the share that have at least so many, on log scales, where a heavy tail is a straight line."""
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
    return figure_of(
        traces,
        220,
        "count",
        "at least so many",
        xaxis={"type": "log", "dtick": 1},
        yaxis={"type": "log", "dtick": 1, "tickformat": "~%"},
    )


def intervals(table: pd.DataFrame) -> go.Figure:
    """Draw Table 1 as a dot and its 95% interval for each run and benchmark."""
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
    return figure_of(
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
    return figure_of(bars, 340, y="gain in Spearman × 100", showlegend=True)


def pairs(table: pd.DataFrame, x: str, y: str, marked: Sequence[int] = (), chosen: int | None = None) -> go.Figure:
    """Draw a point for each rated pair. Ranks run from the top right, so that agreement rises in every such plot."""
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
        text=plain(table.term_1 + " – " + table.term_2),
        mode="markers",
        marker=marker,
        hoverinfo="text+x+y",
    )
    figure = figure_of([points], 430, _AXES.get(x, x), _AXES.get(y, y))
    if chosen is not None:
        text = plain([f"{table.term_1[chosen]} – {table.term_2[chosen]}"])[0]
        inwards = 60 if table[x][chosen] > table[x].median() else -60
        figure.add_annotation(x=table[x][chosen], y=table[y][chosen], text=text, ax=inwards, arrowcolor=GREY)
        figure.update_annotations(bgcolor=PALETTE[4], font_color="white", borderpad=2)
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


def _as_tick(name: str) -> str:
    """Shorten a name in its middle, unless its end has been cut already."""
    if len(name) <= LONGEST_TICK:
        return name
    return f"{name[: LONGEST_TICK - 1]}…" if name.endswith("…") else f"{name[: LONGEST_TICK - 11]}…{name[-10:]}"


def _ticks(names: Sequence[str]) -> dict[str, Any]:
    """Return a tick for every name, shortened so that none takes the room of the plot and no two look alike."""
    short = list(map(_as_tick, names))
    short = [name if short.count(cut) > 1 else cut for name, cut in zip(names, short, strict=True)]
    size = 12 if len(names) <= 40 else 8
    return {"tickvals": list(range(len(names))), "ticktext": plain(short), "tickfont_size": size, "showgrid": False}


def heat_map(scores: pd.DataFrame) -> go.Figure:
    names = plain(scores.index)
    cells = go.Heatmap(
        z=scores.to_numpy(),
        customdata=[[f"{first} – {second}" for second in names] for first in names],
        hovertemplate="%{customdata}: %{z:.2f}<extra></extra>",
        colorscale="Cividis",
        colorbar_thickness=12,
        showscale=len(names) >= 16,
        xgap=1,
        ygap=1,
        texttemplate="%{z:.2f}" if len(names) < 16 else "",
    )
    axis = _ticks(scores.index.tolist()) | {"zeroline": False}
    height = min(1200, 240 + 32 * len(names))
    return figure_of([cells], height, xaxis=axis | {"tickangle": -45}, yaxis=axis | {"autorange": "reversed"})


def scatter_map(points: pd.DataFrame, colours: dict[str, str], labels: pd.DataFrame) -> go.Figure:
    """Draw a map from `points`, which has x, y, name and group."""
    size = float(np.clip(500 / max(len(points), 1) ** 0.5, 3.5, 12))
    traces = [
        go.Scattergl(
            x=part.x,
            y=part.y,
            text=plain(part.name),
            name=plain([group])[0],
            mode="markers",
            hoverinfo="text",
            marker={"color": colours.get(str(group), GREY), "size": size, "opacity": 0.7},
        )
        for group, part in points.groupby("group", sort=False)
    ]
    figure = figure_of(traces, 680, xaxis_visible=False, yaxis_visible=False, legend_itemsizing="constant")
    for label in labels.itertuples():
        figure.add_annotation(x=label.x, y=label.y, text=plain([label.name])[0], showarrow=False, yshift=8)
    return figure
