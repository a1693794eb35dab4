"""A run's map in the browser. The page sends what changes; the browser fetches the points once, as `part`s."""

import json
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import numpy as np
import pandas as pd

from cmf.corpus.conditions import fitting
from cmf.corpus.kinds import ENTITY, Kind
from cmf.errors import CmfError
from cmf.maps.label_groups import LabelGroups
from cmf.maps.number_groups import by_quantile, ordered_columns
from cmf.maps.stored import Map
from cmf.query.names import shown_names
from cmf.run.stored import StoredRun
from cmf.ui.exploring.lists import go_to, plural
from cmf.ui.kit import address, components, figures
from cmf.ui.kit.palette import GREY, LAYER_COLOURS, MAP_PALETTE, RAMP

if TYPE_CHECKING:
    import plotly.graph_objects as go

BY_REGION = "regions of the map"
FILTERED_OUT = "filtered out"
MOST_PINNED = 20_000  # points, the best known
MOST_LASSOS, MOST_CORNERS = 20, 200


@dataclass(frozen=True)
class Look:
    colour: str  # BY_REGION, a relation of labels, or a column of numbers or dates
    labels: tuple[str, ...] = ()  # of that relation; none stands for those that cover most
    where: tuple[str, ...] = ()  # Entities that fail these conditions are dimmed.
    sees_columns: bool = False


@dataclass(frozen=True)
class Colouring:
    names: list[str]  # The last group is dimmed.
    groups: np.ndarray  # for each drawn entity
    colours: list[str]


def label_relations(atlas: Map) -> list[str]:
    return [relation.name for relation in atlas.corpus.of_kind(Kind.LABELS)]


def colour_choices(atlas: Map, sees_columns: bool) -> list[str]:
    columns = ordered_columns(atlas.corpus) if sees_columns else []
    return list(dict.fromkeys([BY_REGION, *label_relations(atlas), *columns]))


def label_groups(atlas: Map, relation: str) -> LabelGroups:
    rows = atlas.entities.row.to_numpy()
    return atlas.memo.get(("groups", relation), lambda: LabelGroups(atlas.corpus.relations[relation], rows))


def _unfiltered(atlas: Map, look: Look) -> Colouring:
    palette = MAP_PALETTE
    if look.colour in label_relations(atlas):
        held = label_groups(atlas, look.colour)
        labels = list(map(held.named, look.labels[: len(palette)])) or held.covering(len(palette))
        names, groups, rest = [held.relation.labels[label] for label in labels], held.assign(labels), "none of these"
    elif look.colour in colour_choices(atlas, look.sees_columns)[1:]:
        palette, rest = RAMP, "blank"
        names, groups = by_quantile(atlas.corpus, look.colour, atlas.entities.row.to_numpy(), len(RAMP))
    else:
        names, rest = atlas.labels("region").name.tolist()[: len(palette)], "other regions"
        places = pd.Index(names).get_indexer(atlas.entities.region)
        groups = np.where(places < 0, len(names), places)
    return Colouring([*names, rest], groups, [*palette[: len(names)], GREY])


def _colouring(atlas: Map, look: Look) -> Colouring:
    whole = _unfiltered(atlas, look)
    fits = fitting(atlas.corpus, look.where) if look.sees_columns else None
    if fits is None:
        return whole
    groups = np.where(fits[atlas.entities.row.to_numpy()], whole.groups, len(whole.names))
    return Colouring([*whole.names, FILTERED_OUT], groups, [*whole.colours, GREY])


def colouring(atlas: Map, look: Look) -> Colouring:
    return atlas.memo.get(look, lambda: _colouring(atlas, look))


def checked(atlas: Map, look: Look) -> Look:
    """Refuse a look whose label or column does not exist."""
    colouring(atlas, look)
    return look


def part(atlas: Map, name: str, look: Look) -> bytes:
    if name == "places":
        return atlas.points[["x", "y"]].to_numpy("<f4").tobytes()
    if name == "groups":
        return colouring(atlas, look).groups.astype(np.uint8).tobytes()
    if name == "names":
        others = atlas.names(np.arange(len(atlas.entities), len(atlas.points)))
        names = shown_names(atlas.corpus, atlas.entities.row.to_numpy()) + others
        return json.dumps(names, separators=(",", ":")).encode()
    raise CmfError("A map has no such part.")


def outlines() -> list[np.ndarray]:
    """Return the lassos in the URL, each with x and y in turn."""
    found = []
    for text in address.get_all("lasso")[-MOST_LASSOS:]:
        numbers = re.findall(r"-?\d{1,6}\.\d+", text)[: 2 * MOST_CORNERS]
        found.append(np.array(numbers[: len(numbers) // 2 * 2], float).reshape(-1, 2))
    return [outline for outline in found if len(outline) > 2]


@dataclass
class Scene:
    """A scene is the map as the URL asks for it."""

    run: StoredRun
    atlas: Map
    look: Look
    layers: list[str]
    lit: pd.DataFrame  # the selection, then its neighbours

    def __post_init__(self) -> None:
        self.colouring = colouring(self.atlas, self.look)
        self.hidden = [name in address.get_all("hide") for name in self.colouring.names]

    def visible(self) -> np.ndarray:
        shown = np.zeros(len(self.atlas.points), bool)
        is_left_out = np.array(self.hidden) | (np.array(self.colouring.names) == FILTERED_OUT)
        shown[self.atlas.places_of_kind[ENTITY]] = ~is_left_out[self.colouring.groups]
        for kind in self.layers:
            shown[self.atlas.places_of_kind[kind]] = True
        return shown

    def lassoed(self) -> pd.DataFrame:
        """Return what can be seen within any of the lassos, the best known first."""
        places = np.flatnonzero(self.visible() & np.logical_or.reduce(list(map(self.atlas.inside, outlines()))))
        points = self.atlas.points.iloc[places]
        pairs = zip(points.kind.tolist(), points.row.tolist(), strict=True)
        ids = [self.atlas.spaces[kind].ids[row] for kind, row in pairs]
        return points.assign(name=self.atlas.names(places), id=ids)[["name", "kind", "id", "region", "district"]]

    def entities_of(self, lassoed: pd.DataFrame) -> np.ndarray:
        return self.atlas.points.row[lassoed.index[lassoed.kind == ENTITY]].to_numpy()

    def _legend(self) -> list[dict[str, Any]]:
        names = self.colouring.names
        counts = np.bincount(self.colouring.groups, minlength=len(names)).tolist()
        columns = {"name": names, "colour": self.colouring.colours, "count": counts, "hidden": self.hidden}
        return [dict(zip(columns, entry, strict=True)) for entry in zip(*columns.values(), strict=True)]

    def _pick(self, picked: int | dict[str, str]) -> None:
        if isinstance(picked, int):
            picked = {"kind": self.atlas.points.kind[picked], "name": self.atlas.names([picked])[0]}
        go_to(picked)

    def draw(self) -> None:
        def lasso(drawn: dict[str, Any]) -> None:
            earlier = address.get_all("lasso") if drawn["adds"] else []
            address.go(lasso=[*earlier, drawn["outline"]], q=None, name=None, kind=None)

        def toggle(name: str) -> None:
            address.go(hide=sorted({*address.get_all("hide")} ^ {name}))

        places = self.atlas.places_of_kind
        data = {
            "source": urlencode({"run": self.run.name, "made": self.atlas.created}),
            "look": urlencode(
                {"colour": self.look.colour, "labels": self.look.labels, "where": self.look.where}, doseq=True
            ),
            "legend": self._legend(),
            "layers": [
                {"name": plural(kind), "start": int(places[kind][0]), "end": int(places[kind][-1]) + 1}
                | {"colour": LAYER_COLOURS[place % len(LAYER_COLOURS)]}
                for place, kind in enumerate(self.layers)
            ],
            "regions": self.atlas.labels("region").to_dict("records"),
            "districts": self.atlas.labels("district").to_dict("records"),
            "lit": self.lit.to_dict("records"),
            "lassos": [outline.tolist() for outline in outlines()],
        }
        components.mount("map", "map", data, pick=self._pick, lasso=lasso, toggle=toggle)

    def as_figure(self) -> "go.Figure":
        """Return the same map as a plain figure, for the notebook."""

        places = np.flatnonzero(self.visible()[: len(self.atlas.entities)])[:MOST_PINNED]
        groups = np.array(self.colouring.names, object)[self.colouring.groups[places]]
        parts = [self.atlas.points.iloc[places].assign(group=groups)]
        parts += [self.atlas.points[self.atlas.points.kind == kind].assign(group=plural(kind)) for kind in self.layers]
        points = pd.concat(parts)
        colours = dict(zip(self.colouring.names, self.colouring.colours, strict=True))
        labels = self.lit if len(self.lit) else self.atlas.labels("region")
        return figures.scatter_map(points.assign(name=self.atlas.names(points.index.to_numpy())), colours, labels)
