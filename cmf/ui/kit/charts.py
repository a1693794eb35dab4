"""The frame of every Plotly figure, and the one figure that a page may need before NumPy and pandas are loaded."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from cmf.ui.kit.palette import BLUE, PALETTE


def figure_of(traces: Sequence[Any], height: int, x: str = "", y: str = "", **layout: Any) -> go.Figure:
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
    return figure_of([line], 170, "pass", "loss", xaxis_dtick=1 if len(losses) < 12 else None)


def chart(drawn: go.Figure, key: str, **options: Any) -> Any:
    return st.plotly_chart(drawn, key=key, config={"displayModeBar": False}, **options)
