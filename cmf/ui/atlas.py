"""A run's map in the browser."""

import re
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cmf.corpus.kinds import ENTITY
from cmf.explore.map import OTHER, Map
from cmf.ui import components
from cmf.ui.explorer import go_to, plural
from cmf.ui.figures import GREY, PALETTE, plain
from cmf.ui.widgets import remember

_SYMBOLS = {"category": "square-open", "word": "triangle-up-open"}


def _columns(points: pd.DataFrame) -> dict[str, list[Any]]:
    return {axis: points[axis].astype(float).round(3).tolist() for axis in "xy"} | {"name": plain(points.name)}


def _scene(atlas: Map, colour: str, layers: tuple[str, ...]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The points drawn, and all that the browser needs of them."""
    classes = atlas.categories if colour == "category" else atlas.entities.region
    names = sorted(classes.unique(), key=lambda name: name != OTHER)  # the grey ones lie underneath
    size, colours = float(np.clip(500 / len(classes) ** 0.5, 3.5, 12)), iter(PALETTE * 2)
    groups = [
        {
            "name": plain([name])[0],
            "marker": {"color": GREY if name == OTHER else next(colours), "size": size, "opacity": 0.7},
        }
        for name in names
    ]
    parts = [atlas.entities.assign(group=classes.map({name: index for index, name in enumerate(names)}))]
    for kind in layers:
        parts.append(atlas.points[atlas.points.kind == kind].assign(group=len(groups)))
        groups.append(
            {
                "name": plain([plural(kind)])[0],
                "marker": {"color": GREY, "size": size + 3, "symbol": _SYMBOLS.get(kind, "diamond-open")},
            }
        )
    points = pd.concat(parts)
    points = points.iloc[np.argsort(points.groupby("kind").cumcount(), kind="stable")]  # each kind's best known first
    return points, {
        "version": f"{atlas.created} {colour} {layers}",
        "points": _columns(points) | {"group": points.group.tolist()},
        "groups": groups,
        "regions": _columns(atlas.labels("region")),
        "districts": _columns(atlas.labels("district")),
    }


def draw(atlas: Map, colour: str, layers: list[str], lit: pd.DataFrame) -> None:
    """`lit` is the selection, then its neighbours."""
    points, scene = atlas.memo.get(("scene", colour, *layers), lambda: _scene(atlas, colour, tuple(layers)))

    def on_pick(key: int | list[str]) -> None:
        go_to(points.iloc[key].to_dict() if isinstance(key, int) else {"kind": key[0], "name": key[1]})

    glow = _columns(lit) | {"key": lit[["kind", "name"]].to_numpy().tolist()}
    components.mount("map", "map", scene | {"lit": glow}, pick=on_pick, lasso=lambda outline: remember(lasso=outline))


def as_figure(atlas: Map, colour: str, layers: list[str], lit: pd.DataFrame) -> go.Figure:
    """The same map as a plain figure, for the notebook."""
    points, scene = atlas.memo.get(("scene", colour, *layers), lambda: _scene(atlas, colour, tuple(layers)))
    figure = go.Figure(
        layout={"height": 620, "xaxis_visible": False, "yaxis_visible": False, "legend_itemsizing": "constant"}
    )
    for index, part in points.groupby("group"):
        figure.add_scattergl(
            x=part.x, y=part.y, text=plain(part.name), mode="markers", hoverinfo="text", **scene["groups"][index]
        )
    for label in (lit if len(lit) else atlas.labels("region")).itertuples():
        figure.add_annotation(x=label.x, y=label.y, text=plain([label.name])[0], showarrow=bool(len(lit)))
    return figure


def lassoed(atlas: Map, outline: str, layers: list[str]) -> pd.DataFrame:
    """The drawn points inside an outline from the URL: x and y in turn."""
    numbers = re.findall(r"-?\d{1,6}\.\d+", outline)[:400]
    inside = atlas.inside(np.array(numbers[: len(numbers) // 2 * 2], float).reshape(-1, 2))
    return inside.loc[inside.kind.isin([ENTITY, *layers]), ["name", "kind", "region", "district"]]
